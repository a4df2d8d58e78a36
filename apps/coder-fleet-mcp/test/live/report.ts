import type { Result } from './check.js';
import type { Deployment } from './deployment.js';
import { fact } from './fact.js';
import { countsOf, isEmpty, type Leftovers } from './leftovers.js';

export interface Findings {
  deployment: Deployment;
  results: Result[];
  /** `name` is the one that this run made up. Without `left`, Coder did not tell. */
  agents: { name: string; left?: Leftovers }[];
  seconds: number;
}

export const cleanUpCommand = (names: string[]): string =>
  `node dist/coder-fleet-mcp.mjs delete_agent ${names.join(' ')} --force --timeout-seconds 600`;

const lineOf = ({ name, outcome, seen }: Result): string =>
  `${outcome.padEnd(10)} ${name.padEnd(23)} ${seen?.text ?? ''}`.trimEnd();

const unclean = ({ agents }: Findings): Findings['agents'] =>
  agents.filter(({ left }) => !left || !isEmpty(left));

export const hasPassed = (findings: Findings): boolean =>
  unclean(findings).length === 0 && findings.results.every(({ outcome }) => outcome !== 'differs');

function leftoverLines({ name, left }: Findings['agents'][number]): string[] {
  const seen = left ? countsOf(left) : fact`unknown, since Coder did not answer`;
  const lines = [`LEFT of ${name}: ${seen.text}. Remove it with:`, `  ${cleanUpCommand([name])}`];
  // Coder names such a workspace after its template, so its name is not for the report.
  if (left?.workspaces.some((workspace) => workspace.name !== name))
    lines.push("  It also made a workspace under another name. Delete that one in Coder's dashboard.");
  return lines;
}

/** Holds only facts, the checks' names and the agents' made-up names, so it can be pasted in public. */
export function reportOf(findings: Findings): string {
  const {
    deployment: { version, chats, tasks },
    results,
    seconds,
  } = findings;
  const count = (wanted: Result['outcome']): number =>
    results.filter(({ outcome }) => outcome === wanted).length;
  const release = version
    ? fact`${version.major}.${version.minor}.${version.patch}`
    : fact`of unknown version`;
  const left = unclean(findings).flatMap(leftoverLines);
  return [
    'Quarterdeck live check of Coder',
    fact`Coder ${release}, Chats: ${chats?.path}, Tasks: ${tasks?.path}`.text,
    '',
    ...results.map(lineOf),
    '',
    fact`Hold: ${count('holds')}. Differ: ${count('differs')}. Not tried: ${count('not tried')}. Took ${seconds} s.`
      .text,
    ...(left.length > 0 ? left : ['Nothing is left: no workspace, task or unarchived chat.']),
  ].join('\n');
}
