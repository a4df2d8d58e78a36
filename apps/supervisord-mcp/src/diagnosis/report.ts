// Findings as an operator would write them up: one block for those that fail alike, the first failure first.
import { listSome } from '@quarterdeck/base';
import { maskOutput } from '../logs/masking.js';
import { describeSpan, isoTime } from '../time/moment.js';
import type { Finding } from './diagnose.js';
import { endOf } from './endings.js';
import { countRestarts } from './facts.js';
import { earlierOutages, type Outage } from './outages.js';
import type { Diagnosis } from './schema.js';
import { NOT_SPAWNED } from './spawn-failures.js';

interface Block {
  first: Finding;
  others: Finding[];
  /** Of the member that failed first. */
  since?: number;
  earlier: ReturnType<typeof earlierOutages>;
}

const EVENTS_SHOWN = 2;
const EARLIER_LINES_SHOWN = 2;

/** Two refused connections have different causes if their ports differ. A client's own port is above 32767. */
const SERVER_PORT = /(?<=(?:port[ =]|localhost:|\d\.\d+\.\d+:))[12]?\d{2,4}\b/g;

const withoutNumbers = (text: string): string => text.replace(/\d+/g, '');

/** `outages` may take in processes and hosts that were not asked about. */
export function report(findings: Finding[], outages: Outage[]): Diagnosis[] {
  const alike = new Map<unknown, Finding[]>();
  for (const finding of findings) {
    const key = finding.isTroubled ? signatureOf(finding) : finding;
    alike.set(key, [...(alike.get(key) ?? []), finding]);
  }
  return [...alike.values()]
    .map((members) => toBlock(members, outages))
    .sort((a, b) => Number(b.first.isTroubled) - Number(a.first.isTroubled) || rankOf(a) - rankOf(b) || 0)
    .map(toDiagnosis);
}

/** An effect follows the cause that it names, even if the daemon logged it a moment sooner. */
function rankOf({ since = Infinity, earlier: [cause] }: Block): number {
  return cause?.isNamed ? Math.max(since, cause.since + 0.001) : since;
}

/** Equal for processes that end in the same way with the same last words, apart from their names and such numbers as times. */
function signatureOf({ daemon, facts, output, verdict, since }: Finding): string {
  const { group, shortName, spawnError, couldNotSpawn } = facts.process;
  const lastLine = output.lines.findLast(({ run, text }) => run !== 'earlier' && text !== NOT_SPAWNED)?.text;
  const words = couldNotSpawn ? undefined : (output.exception?.text ?? lastLine);
  // The members of a crash loop are seen in any of its states, and show its output only once they have crashed.
  const how =
    since === undefined ? [verdict.kind, facts.probe, group] : [endOf(facts), couldNotSpawn && spawnError];
  // Silence alone does not make two programs alike.
  return JSON.stringify([
    daemon.host,
    how,
    words?.match(SERVER_PORT),
    words ? withoutNumbers(words.replaceAll(shortName, '')) : group,
  ]);
}

function toBlock(members: Finding[], outages: Outage[]): Block {
  const [first, ...others] = members as [Finding, ...Finding[]];
  const { daemon, facts, output } = first;
  if (first.since === undefined) return { first, others, earlier: [] };
  const since = Math.min(...members.map((member) => member.since!));
  if (facts.process.couldNotSpawn) return { first, others, since, earlier: [] };
  // The copies of one program differ only in their numbers, and none of them is the cause of another.
  const programs = new Set(members.map((member) => withoutNumbers(member.facts.process.name)));
  const strangers = outages.filter(
    ({ host, process }) => host !== daemon.host || !programs.has(withoutNumbers(process.name)),
  );
  const words = [...output.lines.filter(({ run }) => run !== 'earlier'), output.exception].map(
    (line) => line?.text,
  );
  // A change to its own configuration explains more than an outage that it does not name.
  const earlier = earlierOutages(strangers, since, words.join(' ')).filter(
    ({ isNamed }) => isNamed || !first.change,
  );
  return { first, others, since, earlier };
}

function toDiagnosis({ first, others, since, earlier }: Block): Diagnosis {
  const { daemon, facts, verdict } = first;
  const { name, state, pid } = facts.process;
  const { status, signal } = endOf(facts);
  const alike = others.map((other) => other.facts.process.name);
  const sentences = [
    `${name} is ${state}: ${verdict.finding}.`,
    alike.length > 0 && `Failing alike: ${listSome(alike, 2)}.`,
    first.change && `It began with a change to its config: ${first.change}.`,
    earlier.length > 0 &&
      `Down before it: ${listSome(
        earlier.map((outage) => describeOutage(outage, daemon.host, since!)),
        4,
      )}.`,
  ];
  return {
    host: daemon.host,
    name,
    state,
    pid,
    kind: verdict.kind,
    verdict: sentences.filter(Boolean).join(' '),
    exit_status: status ?? null,
    signal,
    flapping: facts.restarts.isFlapping,
    restarts: countRestarts(facts),
    restart_interval_seconds: facts.restarts.everySeconds,
    evidence: evidenceOf(first),
    next_step:
      earlier.length > 0
        ? `If it needs what was down before it, mend that first. ${verdict.nextStep}`
        : verdict.nextStep,
    since: since ? isoTime(since) : undefined,
    alike: alike.length > 0 ? alike : undefined,
  };
}

function describeOutage(
  { host, process, since }: Outage,
  ownHost: string | undefined,
  ownSince: number,
): string {
  const when =
    ownSince - since < 1.5 ? 'at about the same time' : `${describeSpan(ownSince - since)} earlier`;
  return `${process.name}${host === ownHost ? '' : ` on ${host}`} (${process.pid ? 'restarting' : process.state}, ${when})`;
}

function evidenceOf({ daemon, facts: { process, history }, output, since }: Finding): string[] {
  const events =
    history.events.length > 0
      ? history.events.filter(({ kind }) => kind !== 'spawned' && kind !== 'success')
      : [history.lastEnd];
  const logged = events.slice(-EVENTS_SHOWN).flatMap((event) => event?.line ?? []);
  // "Exited too quickly" adds nothing to the line that has the status.
  const refusal = process.couldNotSpawn || logged.length === 0 ? [process.spawnError] : [];
  // A crash loop writes the same lines again and again.
  const lines = output.lines.filter(
    ({ text }, index) => output.lines.findLastIndex((line) => line.text === text) === index,
  );
  const own = lines.filter(({ run }) => run !== 'earlier');
  const said = new Set(own.map(({ text }) => withoutNumbers(text)));
  const earlier = lines
    .filter(({ run, text }) => run === 'earlier' && !said.has(withoutNumbers(text)))
    .slice(-EARLIER_LINES_SHOWN);
  // Where a process keeps failing, any of its last runs is evidence.
  const marks = { this: '', earlier: ' (earlier run)', unknown: since ? '' : ' (perhaps an earlier run)' };
  return [
    ...[...refusal, ...logged]
      .filter(Boolean)
      .map((line) => `supervisord: ${maskOutput(line, daemon.redactor, 300)}`),
    ...[...earlier, ...own].map(({ stream, run, text }) => `${stream}${marks[run]}: ${text}`),
  ];
}
