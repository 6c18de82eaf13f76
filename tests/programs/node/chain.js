// Each link calls only the next, in a way of its own, and does so little else that most samples
// fall into prologues, epilogues and the builtins that make calls.
'use strict';

const repeat = require('./repeat');

const old = { field: null };

function link9(text) {
  old.field = { text };
  return text.toUpperCase().length;
}

function* link8(value) {
  yield link9(`a${value & 7}`);
}

function link7(value) {
  return link8(value).next().value;
}

const holder = {
  get link6() {
    return [1].map(link7)[0];
  },
};

function link5() {
  this.value = holder.link6;
}

function link4(first, missing, absent) {
  return new link5(first, missing, absent).value;
}

const bound = link4.bind(null, 1);

function link3(...values) {
  return bound() + values.length;
}

function link2(values) {
  return link3.apply(null, values);
}

function link1() {
  let sum = 0;
  for (let i = 0; i < 1000; i++) sum += link2([i, 2, 3], 'more', 'than', 'it', 'takes');
  return sum;
}

repeat(1, link1);
