// javac on Debian's JDK 17.
'use strict';

const { javacWorkload } = require('../javac');

module.exports = javacWorkload('/usr/lib/jvm/java-17-openjdk-amd64');
