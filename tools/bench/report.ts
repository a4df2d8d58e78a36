import os from 'node:os';
import type { Figure } from './harness.js';

const OPENING = `<!-- Written by \`npm run bench -- --write\`. Change a method beside its benchmark, not here. -->

# Benchmarks

Each target is a ratio between two measurements that take turns in one run, so it means the same on a slower machine. \`npm run bench -- NAME\` repeats one on the built bins, and exits with 1 if a target is missed. Use an idle machine: work that crosses several processes suffers more from a busy core than its baseline does.
`;

const isMet = ({ value, baseline, target = Infinity }: Figure): boolean => value / baseline <= target;

export const meetsTargets = (figures: Figure[]): boolean => figures.length > 0 && figures.every(isMet);

function rowOf(figure: Figure): string[] {
  const amount = (number: number): string =>
    `${number.toFixed(figure.unit === 'ms' || figure.unit === 'bytes' ? 2 : 0)} ${figure.unit}`;
  const ratio = (figure.value / figure.baseline).toFixed(2);
  const judgement =
    figure.target === undefined ? ['', ''] : [`≤ ${figure.target}`, isMet(figure) ? 'met' : '**missed**'];
  return [figure.name, amount(figure.value), amount(figure.baseline), ratio, ...judgement];
}

/** One benchmark's part of the page, in Markdown. */
export function sectionOf(name: string, method: string, figures: Figure[]): string {
  const table = [
    ['Measure', 'Result', 'Baseline', 'Ratio', 'Target', 'Verdict'],
    ['---', '--:', '--:', '--:', '--:', '---'],
    ...figures.map(rowOf),
  ];
  const machine = `${os.availableParallelism()} cores (${os.cpus()[0]?.model.trim()}), ${Math.round(os.totalmem() / 2 ** 30)} GB, ${os.type()} ${os.arch()}, Node ${process.versions.node}`;
  return `## ${name}

${method.trim().replaceAll('\n', ' ')}

On ${machine}:

${table.map((row) => `| ${row.join(' | ')} |`).join('\n')}
`;
}

/** The page with this section in place of the benchmark's earlier one, so that each figure stands once. */
export function withSection(page: string, section: string): string {
  const heading = section.slice(0, section.indexOf('\n') + 1);
  const others = page
    .split(/\n(?=## )/)
    .slice(1)
    .filter((each) => !each.startsWith(heading));
  return [OPENING, ...[...others, section].sort()].join('\n');
}
