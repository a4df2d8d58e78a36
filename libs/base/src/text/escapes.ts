/* eslint-disable no-control-regex -- control characters are the subject here */

const ANY_CONTROL = /[\x00-\x08\x0b-\x1f\x7f-\x9f\ufffe\uffff]/;
const SEQUENCES = new RegExp(
  [
    /(?:\x1b[\]PX^_]|\x9d)[^\x07\x1b\x9c\x9d\n]*(?:\x07|\x1b\\|\x9c)/, // titles and links
    /(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]/, // colour and cursor movement
    /\x1b[ -/]*[0-~]/,
    /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufffe\uffff]/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'g',
);

/** Removes whatever a terminal would act on. Tabs and line ends stay; a lone CR becomes a space. */
export function stripTerminalEscapes(text: string): string {
  return ANY_CONTROL.test(text) ? text.replace(SEQUENCES, '').replace(/\r(?!\n)/g, ' ') : text;
}

/** Control characters other than tabs and line feeds, and marks that break a line or turn its direction. */
const UNPRINTABLE = /(?![\t\n])[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}\ufffe\uffff]/gu;

/** Spells out what a terminal would act on. Removing an escape sequence would hide the words inside it. */
export const withControlsVisible = (text: string): string =>
  text.replace(UNPRINTABLE, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`);
