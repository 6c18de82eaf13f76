// javac on conda-forge's JDK 25.
'use strict';

const { javacWorkload } = require('../javac');

module.exports = javacWorkload(`${process.env.JITSIGHT_VMS}/jdk25/lib/jvm`);
