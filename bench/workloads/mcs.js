// Mono's C# compiler, on a generated program of 60,000 lines.
'use strict';

const fs = require('node:fs');

const CLASSES = 2500;
const COMPILER = '/usr/lib/mono/4.5/mcs.exe';

/**
 * @param {number} number
 * @returns {string} A class with generics, closures, a query, an iterator, a switch and handlers.
 */
function makeClass(number) {
  return `
public class Store${number}<T> where T : IComparable<T> {
  readonly Dictionary<string, List<T>> shelves = new Dictionary<string, List<T>>();
  public Store${number >> 1}<int> Parent { get; set; }
  public void Add(string key, T item) {
    if (!shelves.TryGetValue(key, out var shelf)) shelves[key] = shelf = new List<T>();
    shelf.Add(item);
  }
  public IEnumerable<string> Above(T least) {
    foreach (var pair in shelves.Where(each => each.Value.Any(x => x.CompareTo(least) > 0)))
      yield return $"{pair.Key}: {pair.Value.Count * ${number}}";
  }
  public int Weigh(int kind) {
    try {
      switch (kind % 3) {
        case 0: return (from shelf in shelves.Values orderby shelf.Count select shelf.Count).Sum();
        case 1: return Parent?.Weigh(kind / 3) ?? ${number};
        default: return checked(kind * ${number});
      }
    } catch (OverflowException) {
      return -1;
    } finally { shelves.Clear(); }
  }
}`;
}

/** @type {import('../tools').Workload} */
module.exports = {
  prepare(folder) {
    const source = `${folder}/Stores.cs`;
    const head = 'using System; using System.Collections.Generic; using System.Linq;';
    const classes = Array.from({ length: CLASSES }, (_, number) => makeClass(number));
    fs.mkdirSync(folder, { recursive: true });
    fs.writeFileSync(source, head + classes.join(''));
    return ['mono', COMPILER, '-target:library', '-out:Stores.dll', source];
  },
  ownProfiler: {
    options: ['--profile=log:sample=997,maxframes=32,output=output.mlpd'],
    report: ['mprof-report', '--reports=sample', 'output.mlpd'],
  },
  perfEnvironment: { MONO_ENV_OPTIONS: '--jitmap', MONO_DEBUG: 'disable_omit_fp' },
  perfNeedsInject: false,
  namelessInterpreted: /^interp_exec_method/,
  bars: {
    named: { least: 99.9 },
    complete: { least: 99.5 },
  },
};
