import { countOf } from '@quarterdeck/base';
import type { Turn } from './turn.js';

interface LineComment {
  file: string;
  line: number;
  text: string;
}

/** A line that begins with a place in the sample's code: `src/money.mjs, line 2` as the page writes it, or `src/money.mjs:2`. */
const PLACE = /^((?:\w+\/)?[\w.-]+\.mjs)(?::|, (?:removed )?line )(\d+):?/gm;

/** Each comment runs from its place to the next. Quoted code is left out. */
export function commentsIn(prompt: string): LineComment[] {
  const places = [...prompt.matchAll(PLACE)];
  return places
    .map((place, at) => ({
      file: place[1]!,
      line: Number(place[2]),
      text: prompt
        .slice(place.index + place[0].length, places[at + 1]?.index)
        .replace(/^\n>.*/, '')
        // It goes into a one-line comment, which any line break would end.
        .replace(/\s+/g, ' ')
        .trim(),
    }))
    .filter(({ text }) => text);
}

/** A script cannot understand a comment, so it records each above its line, and says so. */
export async function noteComments(turn: Turn, comments: LineComment[]): Promise<string> {
  for (const file of new Set(comments.map((comment) => comment.file))) {
    const lines = (await turn.read(file)).split('\n');
    // From the bottom up, so that the numbers of the other lines hold.
    const notes = comments.filter((comment) => comment.file === file).sort((a, b) => b.line - a.line);
    for (const { line, text } of notes) {
      const indent = /^ */.exec(lines[line - 1] ?? '')![0];
      lines.splice(line - 1, 0, `${indent}// TODO (review): ${text}`);
    }
    await turn.write(file, lines.join('\n'));
  }
  await turn.commit('Note the comments of the review');
  return `I got ${countOf(comments.length, 'comment')}. A real agent would act on each. I cannot understand them, so I wrote each above its line as a TODO.`;
}
