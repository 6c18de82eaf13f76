%% See tests/system/runtimes.test.js.
-module(features).
-export([cold/0]).
-compile({inline, [inner/1]}).

inner(Value) -> (Value * 1664525 + 12345) rem 16777213.

hot(0, Value) -> Value;
hot(Steps, Value) ->
    Next = inner(Value) rem 1000003 + Steps, % hot line
    hot(Steps - 1, Next).

rounds(7777777) -> never;
rounds(Value) -> rounds(hot(5000, Value)).

cold() ->
    io:format("ready~n"),
    Result = rounds(erlang:system_time() band 1), % cold line
    io:format("~p~n", [Result]).
