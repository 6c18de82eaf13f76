%% swap: loads versions of one module in turn, each in the memory of the last. A version's function
%% is named after the only BIF that it calls.
-module(swap).
-export([main/0, briefly/0]).

main() ->
    [run(Bif) || Bif <- [adler32, phash2, adler32]],
    halt().

%% One version stays a while and goes; then others come and go within a millisecond or two.
briefly() ->
    Brief = build(crc32),
    run(adler32),
    List = lists:duplicate(2000, 7),
    [begin load(Brief), swapped:crc32(100, List), unload() end || _ <- lists:seq(1, 100)],
    halt().

run(Bif) ->
    load(build(Bif)),
    until(element(1, statistics(runtime)) + 200, Bif, lists:duplicate(2000, 7)).

unload() ->
    code:delete(swapped),
    code:purge(swapped).

load(Code) ->
    unload(),
    {module, swapped} = code:load_binary(swapped, "swapped.erl", Code).

build(Bif) ->
    Source = [
        "-module(swapped).",
        "-export([BIF/2]).",
        "BIF(0, _) -> ok; BIF(N, List) -> erlang:BIF(List), BIF(N - 1, List)."
    ],
    {ok, swapped, Code} = compile:forms([parse(Text, Bif) || Text <- Source]),
    Code.

parse(Text, Bif) ->
    Filled = lists:flatten(string:replace(Text, "BIF", atom_to_list(Bif), all)),
    {ok, Tokens, _} = erl_scan:string(Filled),
    {ok, Form} = erl_parse:parse_form(Tokens),
    Form.

until(End, Bif, List) ->
    swapped:Bif(200, List),
    case element(1, statistics(runtime)) < End of
        true -> until(End, Bif, List);
        false -> ok
    end.
