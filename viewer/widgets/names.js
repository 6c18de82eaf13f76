// Long names lose their packages and namespaces first, since the end says most.

import { fitText } from '#viewer/widgets/canvas.js';
import { element } from '#viewer/widgets/dom.js';
import { printable } from '#viewer/widgets/format.js';

/** Identifiers, each followed by its separator. */
const QUALIFIERS = /^(?:(?:[\w$]+|\(anonymous namespace\))(?:::|\.))+/;
/** A compiler's copy or piece of a C function: 'parse.part.0'. */
const CLONE = /^\w+(?:\.\w+)*\.(?:cold|\d+)\b/;
const LEAST_ROOM_FOR_CLASS = 36;
const SEPARATOR = /::|\./g;
const FILE_NAME = /^[^ (<]*\.(?:so|dll|exe|jar|[cm]?js|ts|java|scala|py|cs|cc?|[ch]pp|h|rs|go)\b/;

/**
 * Where the class starts, and the member: in 'java.util.Map.get', at 'Map' and 'get'.
 * @param {string} name
 */
function startsOfParts(name) {
  const qualifiers =
    (!FILE_NAME.test(name) && !CLONE.test(name) && QUALIFIERS.exec(name)?.[0]) || '';
  const starts = [...qualifiers.matchAll(SEPARATOR)].map((match) => match.index + match[0].length);
  return [starts.at(-2) ?? 0, starts.at(-1) ?? 0];
}

/**
 * Without its package.
 * @param {string} name
 */
export function shortName(name) {
  return printable(name).slice(startsOfParts(printable(name))[0]);
}

/**
 * The name as text, whose package is paler and is cut first.
 * @param {string} name
 */
export function nameElement(name) {
  const text = printable(name);
  const [start] = startsOfParts(text);
  return element('span.name', {},
    start > 0 && element('span.package', {}, text.slice(0, start)),
    element('span', {}, text.slice(start)));
}

/**
 * As much of a name as fits on a canvas.
 * @param {CanvasRenderingContext2D} pen
 * @param {string} name
 * @param {number} width
 */
export function fitName(pen, name, width) {
  const text = printable(name);
  const [ofClass, ofMember] = startsOfParts(text);
  const fitting = [text, text.slice(ofClass)].find((form) => pen.measureText(form).width <= width);
  if (fitting) return fitting;
  // A member such as `Run` says little without the start of its class.
  const member = text.slice(ofMember);
  const room = width - pen.measureText(member).width;
  if (ofMember === 0 || room < LEAST_ROOM_FOR_CLASS) return fitText(pen, member, width);
  return fitText(pen, text.slice(ofClass, ofMember), room) + member;
}
