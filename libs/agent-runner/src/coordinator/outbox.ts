import fs from 'node:fs';
import path from 'node:path';
import { isAppError, parseJson, readTextIfExists, writeFileAtomically } from '@quarterdeck/base';
import * as z from 'zod';
import { PendingReport } from './final-report.js';
import { hasStatus, isRejected } from './retry.js';

const PreviousRunner = z.object({ runner_id: z.string(), hostname: z.string() });

/** What a runner leaves on disk for the next one: its id, and reports that no coordinator has taken yet. */
export class Outbox {
  constructor(private readonly folder: string) {}

  /** Returns the function that deletes the saved report. */
  save(runId: string, report: PendingReport): () => void {
    const file = path.join(this.folder, `report-${encodeURIComponent(runId)}.json`);
    writeFileAtomically(file, JSON.stringify(report));
    return () => fs.rmSync(file, { force: true });
  }

  /** Records this runner. Returns the previous runner's id, if it was on this machine and had another id. */
  recordRunner(runnerId: string, hostname: string): string | undefined {
    const file = path.join(this.folder, 'runner.json');
    const previous = PreviousRunner.safeParse(parseJson(readTextIfExists(file) ?? '')).data;
    writeFileAtomically(file, JSON.stringify({ runner_id: runnerId, hostname }));
    return previous?.hostname === hostname && previous.runner_id !== runnerId
      ? previous.runner_id
      : undefined;
  }

  /** Sends the reports that an earlier runner left. A report on a run that the coordinator has closed is dropped. */
  async flush(send: (report: PendingReport) => Promise<unknown>): Promise<void> {
    for (const name of fs.readdirSync(this.folder).filter((file) => file.startsWith('report-'))) {
      const file = path.join(this.folder, name);
      // A runner wrote this file. If the report is too deep, the coordinator's refusal ends its run with that cause.
      const report = PendingReport.safeParse(parseJson(fs.readFileSync(file, 'utf8'), Infinity)).data;
      try {
        if (report) await send(report);
      } catch (error) {
        // The fault may be our token's, and the next start may have a better one.
        if (isAppError(error, 'authentication')) continue;
        if (!isRejected(error) && !hasStatus(error, 404, 409)) throw error;
      }
      fs.rmSync(file, { force: true });
    }
  }
}
