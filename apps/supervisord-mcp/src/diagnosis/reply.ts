// The reply of diagnose_process: one diagnosis, or a page of them under an overview.
import { countOf, listSome } from '@quarterdeck/base';
import { type Outcome, pageOf, type ToolContext } from '@quarterdeck/mcp-core';
import { withWarnings } from '../schemas.js';
import type { Services } from '../services.js';
import type { DiagnosisReply, DiagnosisRequest } from '../tools/diagnose-process.js';
import { examine } from './diagnose.js';
import { outagesOn } from './outages.js';
import { report } from './report.js';

export async function diagnosisReply(
  { name, host, limit, offset }: DiagnosisRequest,
  { services, signal }: ToolContext<Services>,
): Promise<Outcome<DiagnosisReply>> {
  const { hosts } = services;
  const [{ replies, warnings }, outages] = await Promise.all([
    hosts.read(host, signal, (daemon, hostSignal) => examine(daemon, services, name, hostSignal)),
    // The cause may be a process that was not asked about, or on a host that lacks the name.
    hosts.readAnswering(host, signal, outagesOn),
  ]);
  const findings = replies.flatMap(({ value }) => value.findings);
  const all = report(
    findings,
    outages.flatMap(({ value }) => value),
  );
  if (name !== undefined && findings.length === 1) {
    const only = all[0]!;
    return withWarnings([only.verdict, only.next_step ?? ''].join(' ').trim(), warnings, only);
  }
  const { items, position, note } = pageOf(all, { offset, limit });
  const counted = countOf(findings.length, 'process', 'processes');
  const recovered = replies.flatMap(({ value }) => value.recovered);
  const unprobed = replies.reduce((sum, { value }) => sum + value.unprobedCount, 0);
  const overview = [
    all.length > 0 ? `Found ${counted} in need of attention.` : 'No process is failing or flapping.',
    all.length > 1 && all[0]!.since && `${all[0]!.name} failed first, at ${all[0]!.since}.`,
    recovered.length > 0 && `Crashed lately, but came up again: ${listSome(recovered, 10)}.`,
    unprobed > 0 && `Running, not probed: ${unprobed}.`,
  ];
  const message = name === undefined ? overview.filter(Boolean).join(' ') : `Diagnosed ${counted}.`;
  return withWarnings(message + note, warnings, { diagnoses: items, ...position });
}
