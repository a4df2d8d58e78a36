import { isRecord } from '@quarterdeck/base';
import { drawTable } from './table.js';
import { paintState, type Screen } from './terminal.js';
import { beside, indented, wrap } from './text.js';
import { formatValue } from './values.js';
import { kindOf, labelOf, table, type View } from './view.js';

/** Lists of output lines, unlike lists of names, have spaces in their items. */
const isListOfLines = (value: unknown): value is string[] =>
  Array.isArray(value) && value.some((item) => typeof item === 'string' && /\s/.test(item));

function drawFacts(facts: object, screen: Screen): string {
  const { paint, width, timeZone } = screen;
  const inner = { ...screen, width: width - 2 };
  const drawn = Object.entries(facts).map(([field, value]: [string, unknown]) => {
    const label = labelOf(field);
    if (isRecord(value)) return { label, block: drawFacts(value, inner) };
    if (isListOfLines(value)) return { label, block: wrap(value.join('\n'), inner.width) };
    if (Array.isArray(value) && value.every(isRecord)) {
      const fields = [...new Set(value.flatMap((row) => Object.keys(row)))];
      return { label, block: drawTable(table(value, fields).table, inner) };
    }
    const kind = kindOf(field, [value]);
    const text = formatValue(value, kind, timeZone);
    return { label, text: kind === 'state' ? paintState(text, paint) : text };
  });
  const labelWidth = Math.max(...drawn.map(({ label, text }) => (text ? label.length : 0))) + 2;
  return drawn
    .flatMap(({ label, text, block }) => {
      if (block) return `${paint('dim', label)}\n${indented(block, 2)}`;
      return text ? beside(paint('dim', label.padEnd(labelWidth)), text, width) : [];
    })
    .join('\n');
}

function drawBlock(block: View[number], screen: Screen): string {
  if (!block) return '';
  if ('table' in block) return drawTable(block.table, screen);
  if ('verbatim' in block) return block.verbatim;
  const { indent = 0 } = block;
  const width = screen.width - indent;
  if ('facts' in block) return indented(drawFacts(block.facts, { ...screen, width }), indent);
  const { prose, style } = block;
  const text = indented(wrap(prose.trimEnd(), width), indent);
  return style && text ? screen.paint(style, text) : text;
}

/** A view as lines that fit the screen, without a closing line break. An empty line sets off what follows a table. */
export function draw(view: View, screen: Screen): string {
  return view
    .map((block) => ({ text: drawBlock(block, screen), isTable: isRecord(block) && 'table' in block }))
    .filter(({ text }) => text)
    .map(({ text, isTable }, index, { length }) => (isTable && index < length - 1 ? `${text}\n` : text))
    .join('\n');
}
