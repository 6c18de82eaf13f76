// What system tests share. To run one file against any build folder:
//
//   JITSIGHT_BUILD=build node --test tests/system/known_split.test.js
//
// A test reads like this:
//
//   for (const node of vms('node')) {
//     test(`${node.name}: the busy function is named`, { skip: node.skip }, (t) => {
//       const profile = sandbox(t).record([node.path, program('busy.js')]);
//       assertAtLeast(profile.share('busy'), 90);
//     });
//   }
'use strict';

module.exports = {
  ...require('./assertions'),
  ...require('./attach'),
  ...require('./browser'),
  ...require('./formats'),
  ...require('./java'),
  ...require('./library'),
  ...require('./mono'),
  ...require('./profile'),
  ...require('./programs'),
  ...require('./sandbox'),
  ...require('./server'),
  ...require('./stage'),
  ...require('./viewer'),
  ...require('./vms'),
};
