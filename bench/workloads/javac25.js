// javac on conda-forge's JDK 25.
'use strict';

const { JAVA_HOME, javacWorkload } = require('../javac');

module.exports = javacWorkload(JAVA_HOME);
