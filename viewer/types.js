// What the parts of the viewer share. Folders use only those before them in this list: data,
// query, widgets, views, app, live. Modules name each other as '#viewer/FOLDER/FILE.js', which the
// page's import map resolves, so that nothing has to be bundled.

/**
 * Where the data comes from: the page itself, or the server. Parts are those of
 * src/output/viewer/parts.h. A source has the parts of one profile: once a server has a newer one,
 * `part` throws Outdated.
 * @typedef {object} Source
 * @property {(name: string, progress?: (done: number, total: number) => void) =>
 *   Promise<ArrayBuffer | null>} part  null if there is no such part
 */

/**
 * @typedef {object} Transform
 * @property {'focus' | 'exclude' | 'hide' | 'flatten' | 'collapse-recursion' | 'no-inline'} kind
 * @property {string} [pattern]  as on the command line
 */

/**
 * What all views share, as plain data that is never changed in place. Each field but `search`
 * means what the option of its name means to `jitsight report`.
 * @typedef {object} Query
 * @property {string[]} processes
 * @property {string[]} threads
 * @property {[number, number][]} times  in nanoseconds from the start; the end is left out
 * @property {string[]} labels
 * @property {string[]} states
 * @property {boolean} noIdle
 * @property {string} event  '' for the first
 * @property {'' | 'samples' | 'period'} weight
 * @property {string} by
 * @property {Transform[]} transforms
 * @property {string} search  a pattern; views mark or list what matches, and no count changes
 */

/**
 * All that the URL restores.
 * @typedef {object} State
 * @property {Query} query
 * @property {string} view  the id of the panel that is shown
 * @property {number} chosen  the function that the user picked, by its index; or 0
 * @property {Record<string, string>} options  the panels' own, each under 'PANEL.NAME'
 */

/**
 * What a panel is given, and how it changes the state.
 * @typedef {object} Context
 * @property {Source} source  replaced together with `profile`
 * @property {import('#viewer/data/profile.js').Profile} profile  replaced as a recording grows
 * @property {State} state
 * @property {import('#viewer/query/view.js').View} view  `state.query` applied to `profile`
 * @property {(change: Partial<State>, replace?: boolean) => void} go  one step of the history;
 *   with `replace`, in place of the present one
 * @property {(change: Partial<Query>) => void} select
 * @property {(event: MouseEvent, functionIndex: number) => void} openMenu  the transforms
 * @property {(functionIndex: number) => void} showCode
 */

/**
 * One view. `create` is called once, when it is first shown. What it returns is called while the
 * panel is shown, whenever the state, the profile or the theme has changed.
 * @typedef {object} Panel
 * @property {string} id
 * @property {string} title
 * @property {(profile: import('#viewer/data/profile.js').Profile) => boolean} [isOffered]
 * @property {[string, string][]} [keys]  its own keys and what they do, for the help
 * @property {(context: Context) => string[] | Promise<string[]>} [command]  the words after
 *   `jitsight` that show the same in a terminal, less the query and the files; or ['report']
 * @property {(context: Context) => Query} [commandQuery]  if that command needs another
 * @property {(root: HTMLElement, context: Context) => () => void | Promise<void>} create
 */

export {};
