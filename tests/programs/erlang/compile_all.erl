%% compile_all SECONDS FILE: has Erlang's compiler compile the file again and again.
-module(compile_all).
-export([main/1]).

main([Seconds, File]) ->
    until(element(1, statistics(runtime)) + round(1000 * list_to_float(Seconds)), File),
    halt().

until(End, File) ->
    {ok, _, _} = compile:file(File, [binary]),
    case element(1, statistics(runtime)) < End of
        true -> until(End, File);
        false -> ok
    end.
