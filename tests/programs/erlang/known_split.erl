%% known_split SECONDS: three callers take 50, 30 and 20 percent of the time of one callee.
%% `decoy` leaves return addresses behind, in slots that `shared` then allocates.
-module(known_split).
-export([main/1, in_bif/1]).
-compile(nowarn_deprecated_function).

main([Seconds]) ->
    io:format("ready~n"),
    rounds(cpu_ms() + round(1000 * list_to_float(Seconds)), 1),
    halt().

cpu_ms() -> element(1, statistics(runtime)).

rounds(End, Seed) ->
    Unit = 10000 + (Seed bsr 8) rem 10000,
    Sum = caller50(Unit) + caller30(Unit) + caller20(Unit),
    case cpu_ms() < End of
        true -> rounds(End, (Seed * 1664525 + 1013904223 + Sum) band 16#ffffffff);
        false -> ok
    end.

caller50(Unit) -> shared(5 * Unit, 1) + 1.
caller30(Unit) -> shared(3 * Unit, 1) + 1.
caller20(Unit) -> shared(2 * Unit, 1) + 1.

shared(0, Value) -> Value;
shared(Steps, Value) ->
    Next = (Value * 1664525 + 1013904223) band 16#ffffff,
    shared(Steps - 1, (decoy(2) + Next) band 16#ffffff).

decoy(0) -> 0;
decoy(Depth) -> decoy(Depth - 1) + 1.

%% Nearly all of the time is in one built-in function.
in_bif([Seconds]) ->
    hash_until(cpu_ms() + round(1000 * list_to_float(Seconds)), lists:seq(1, 2000)),
    halt().

hash_until(End, List) ->
    case hash(List) >= 0 andalso cpu_ms() < End of
        true -> hash_until(End, List);
        false -> ok
    end.

hash(List) -> erlang:phash(List, 1000) + erlang:phash(List, 999).
