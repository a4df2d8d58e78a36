// Lists each constant whose comment has a `@limit` tag, with the value that the source gives it.
import fs from 'node:fs';
import path from 'node:path';
import ts from 'typescript';
import { SetupError } from '../setup/commands.mjs';
import { filesUnder } from '../setup/files-under.mjs';
import { page, prose, table } from './markdown.mjs';

/** @typedef {ts.VariableDeclaration | ts.PropertyAssignment} Declaration */

/** @type {Record<string, (left: number, right: number) => number>} */
const OPERATORS = {
  '*': (left, right) => left * right,
  '/': (left, right) => left / right,
  '+': (left, right) => left + right,
  '-': (left, right) => left - right,
  '**': (left, right) => left ** right,
};

const TIMES = { d: 86_400_000, h: 3_600_000, min: 60_000, s: 1000, ms: 1 };
const SIZES = { GiB: 2 ** 30, MiB: 2 ** 20, MB: 1e6, KiB: 1024, kB: 1000, bytes: 1 };

/** The last word of a constant's name gives its units, and how many of the smallest it counts. */
const UNITS = new Map(
  /** @type {[string, {units: Record<string, number>, scale: number}][]} */ ([
    ['ms', { units: TIMES, scale: 1 }],
    ['seconds', { units: TIMES, scale: TIMES.s }],
    ['minutes', { units: TIMES, scale: TIMES.min }],
    ['hours', { units: TIMES, scale: TIMES.h }],
    ['days', { units: TIMES, scale: TIMES.d }],
    ['bytes', { units: SIZES, scale: 1 }],
  ]),
);

/** @param {string} name @param {number} value */
function withUnit(name, value) {
  const lastWord =
    name
      .split(/_|(?<=[a-z])(?=[A-Z])/)
      .at(-1)
      ?.toLowerCase() ?? '';
  const { units = {}, scale = 1 } = UNITS.get(lastWord) ?? {};
  const amount = value * scale;
  const [unit, size] = Object.entries(units).find(([, each]) => amount % each === 0) ?? ['', 1];
  return `${(amount / size).toLocaleString('en')} ${unit}`.trim();
}

/** @param {string} file @param {string} text @returns {Declaration[]} */
function declarationsOf(file, text) {
  /** @type {Declaration[]} */
  const found = [];
  const visit = (/** @type {ts.Node} */ node) => {
    if (ts.isVariableDeclaration(node) || ts.isPropertyAssignment(node)) found.push(node);
    ts.forEachChild(node, visit);
  };
  visit(ts.createSourceFile(file, text, ts.ScriptTarget.Latest, true));
  return found;
}

/**
 * @param {ts.Expression | undefined} node
 * @param {Map<string, string>} sources
 * @returns {number} NaN unless it is arithmetic on numbers and constants
 */
function evaluate(node, sources) {
  if (!node) return NaN;
  if (ts.isNumericLiteral(node)) return Number(node.text);
  if (ts.isParenthesizedExpression(node)) return evaluate(node.expression, sources);
  if (ts.isBinaryExpression(node)) {
    const operator = OPERATORS[node.operatorToken.getText()];
    return operator?.(evaluate(node.left, sources), evaluate(node.right, sources)) ?? NaN;
  }
  if (!ts.isIdentifier(node)) return NaN;

  const { fileName, text } = node.getSourceFile();
  const homes = text.includes(`const ${node.text} =`)
    ? [/** @type {const} */ ([fileName, text])]
    : [...sources].filter(([, source]) => source.includes(`export const ${node.text} =`));
  const [home] = homes;
  if (!home || homes.length > 1) return NaN;
  const constant = declarationsOf(...home).find(({ name }) => name.getText() === node.text);
  return evaluate(constant?.initializer, sources);
}

/** @param {string} file @param {Map<string, string>} sources @returns {string[][]} */
function rowsOf(file, sources) {
  return declarationsOf(file, sources.get(file) ?? '').flatMap((declaration) => {
    const tag = ts.getJSDocTags(declaration).find(({ tagName }) => tagName.text === 'limit');
    if (!tag) return [];
    const name = declaration.name.getText();
    const value = evaluate(declaration.initializer, sources);
    if (Number.isNaN(value)) {
      throw new SetupError(
        `${file}: ${name} has a @limit tag, so it must be arithmetic on numbers and constants.`,
      );
    }
    return [[prose(ts.getTextOfJSDocComment(tag.comment)), withUnit(name, value)]];
  });
}

/** @param {string} root */
export function limitsPage(root) {
  const sources = new Map(
    ['apps', 'libs']
      .flatMap((parent) => filesUnder(root, parent))
      .filter((file) => /\/src\/.*(?<!\.test)\.tsx?$/.test(file))
      .sort()
      .map((file) => [file, fs.readFileSync(path.join(root, file), 'utf8')]),
  );
  /** @type {Map<string, string[][]>} */
  const byProject = new Map();
  for (const [file, text] of sources) {
    const tags = text.match(/@limit\b/g)?.length;
    if (!tags) continue;
    const rows = rowsOf(file, sources);
    if (rows.length < tags) throw new SetupError(`${file} has a @limit tag that is not on a constant.`);
    const project = file.split('/')[1] ?? '';
    byProject.set(project, [...(byProject.get(project) ?? []), ...rows]);
  }
  return page('Limits', [
    "The bounds of a tool's arguments are on its server's page.",
    ...[...byProject].flatMap(([project, rows]) => [`## ${project}`, table(['What', 'Limit'], rows)]),
  ]);
}
