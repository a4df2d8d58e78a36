import fs from 'node:fs';
import path from 'node:path';
import { isAppError, parseJson, readTextIfExists, writeFileAtomically } from '@quarterdeck/base';
import { replyStatusOf } from '@quarterdeck/coordinator-client';
import { JsonObject } from '@quarterdeck/coordinator-protocol';
import * as z from 'zod';

const Occupant = z.object({ runner_id: z.string(), hostname: z.string() });
const Letter = z.object({ path: z.string(), json: JsonObject });
type Letter = z.output<typeof Letter>;

/** What a runner leaves on disk for its successor: its id, and reports that no coordinator has taken yet. */
export class Outbox {
  constructor(private readonly folder: string) {}

  /** Gives the function that forgets it. */
  keep(runId: string, letter: Letter): () => void {
    const file = path.join(this.folder, `report-${encodeURIComponent(runId)}.json`);
    writeFileAtomically(file, JSON.stringify(letter));
    return () => fs.rmSync(file, { force: true });
  }

  /** Notes who works here now, and gives the id of a predecessor on this machine that had another. */
  succeed(runnerId: string, hostname: string): string | undefined {
    const file = path.join(this.folder, 'runner.json');
    const earlier = Occupant.safeParse(parseJson(readTextIfExists(file) ?? '')).data;
    writeFileAtomically(file, JSON.stringify({ runner_id: runnerId, hostname }));
    return earlier?.hostname === hostname && earlier.runner_id !== runnerId ? earlier.runner_id : undefined;
  }

  /** Sends what an earlier runner left. One about a run that the coordinator has closed is dropped. */
  async flush(send: (letter: Letter) => Promise<unknown>): Promise<void> {
    for (const name of fs.readdirSync(this.folder).filter((file) => file.startsWith('report-'))) {
      const file = path.join(this.folder, name);
      const letter = Letter.safeParse(parseJson(fs.readFileSync(file, 'utf8'))).data;
      try {
        if (letter) await send(letter);
      } catch (error) {
        if (!isAppError(error) || !replyStatusOf(error) || error.retryable) throw error;
        // The fault may be our token's, and the next start may have a better one.
        if (error.code === 'authentication') continue;
      }
      fs.rmSync(file, { force: true });
    }
  }
}
