import fs from 'node:fs';
import path from 'node:path';
import { ensureHome } from '@quarterdeck/base';
import * as z from 'zod';
import { isoTime } from '../time/moment.js';
import { type ConfigFiles, digestOf, readFile } from './files.js';
import { folderFor, readRecord, writeRecord } from './home-files.js';

export interface Copy extends ConfigFiles {
  folder: string;
  /** When these files were first known to be good. */
  time: string;
}

/** @limit Good copies of a daemon's config files. Older ones are deleted. */
const MAX_COPIES = 10;
const MAX_DOUBTS = 1000;
const COPY_NAME = /^\d{8}-[\da-f]+$/;

const Index = z.object({
  time: z.string(),
  patterns: z.array(z.string()),
  files: z.array(
    z.object({
      name: z.string(),
      path: z.string(),
      mode: z.int(),
      uid: z.int(),
      gid: z.int(),
      link: z.string().optional(),
    }),
  ),
});

const Notes = z.object({
  /** The daemon's process that was last seen to read these files. */
  run: z.string().optional(),
  /** Definitions, by hash, that were applied and not verified: because they `failed`, with or without a probe, or for lack of time. */
  doubts: z.record(z.string(), z.enum(['failed', 'failed_probed', 'unverified'])),
  /** Each group as it was last seen to run. `traits` are lost when the group is applied again. */
  running: z.array(
    z.object({ group: z.string(), settings: z.record(z.string(), z.string()), traits: z.array(z.string()) }),
  ),
  /** The last rollback that restarted something: the files as it left them, its groups, and its epoch time. */
  restored: z.object({ digest: z.string(), groups: z.array(z.string()), time: z.number() }).optional(),
});
export type Notes = z.output<typeof Notes>;

/** The good copies of one supervisord.conf and its included files: a folder for each, with a plain file for each. */
export class Copies {
  readonly folder: string;
  private readonly notesFile: string;

  constructor(
    home: string,
    private readonly main: string,
  ) {
    this.folder = path.join(folderFor(home, main), 'copies');
    this.notesFile = path.join(folderFor(home, main), 'notes.json');
  }

  /** Newest first. A damaged one is left out. */
  *all(): Generator<Copy, undefined> {
    for (const name of this.names()) {
      const folder = path.join(this.folder, name);
      const index = readRecord(path.join(folder, 'index.json'), Index);
      if (!index) continue;
      const files = index.files.flatMap(({ name: stored, ...file }) => {
        const content = readFile(path.join(folder, stored))?.content;
        return content ? { ...file, content } : [];
      });
      const copy = { ...index, main: this.main, files, folder };
      if (name.endsWith(digestOf(copy))) yield copy;
    }
  }

  last(): Copy | undefined {
    return this.all().next().value;
  }

  /** Makes this version the last good one. An equal, older copy goes. */
  save(version: ConfigFiles & { time?: string }): void {
    const digest = digestOf(version);
    if (this.last()?.folder.endsWith(digest)) return;
    const older = this.names();
    const number = String(Number.parseInt(older[0] ?? '0', 10) + 1).padStart(8, '0');
    const folder = path.join(ensureHome(this.folder), `${number}-${digest}`);
    const draft = fs.mkdtempSync(path.join(this.folder, '.draft-'));
    try {
      const files = version.files.map(({ content, ...file }, index) => {
        const name = `${index}-${path.basename(file.path).slice(-60)}`;
        fs.writeFileSync(path.join(draft, name), content, { mode: 0o600 });
        return { name, ...file };
      });
      const { time = isoTime(Date.now() / 1000), patterns } = version;
      writeRecord(path.join(draft, 'index.json'), { time, patterns, files });
      fs.renameSync(draft, folder);
    } catch (error) {
      // Another server may have saved the same at the same moment.
      if (!fs.existsSync(folder)) throw error;
    } finally {
      remove(draft);
    }
    const kept = older.filter((name) => !name.endsWith(digest)).slice(0, MAX_COPIES - 1);
    for (const name of older) if (!kept.includes(name)) remove(path.join(this.folder, name));
  }

  withdraw({ folder }: Copy): void {
    remove(folder);
  }

  readNotes(): Notes {
    return readRecord(this.notesFile, Notes) ?? { doubts: {}, running: [] };
  }

  editNotes(edit: (notes: Notes) => void): void {
    const notes = this.readNotes();
    const before = JSON.stringify(notes);
    edit(notes);
    notes.doubts = Object.fromEntries(Object.entries(notes.doubts).slice(-MAX_DOUBTS));
    if (JSON.stringify(notes) !== before) writeRecord(this.notesFile, notes);
  }

  private names(): string[] {
    const names = fs.existsSync(this.folder) ? fs.readdirSync(this.folder) : [];
    return names
      .filter((name) => COPY_NAME.test(name))
      .sort()
      .reverse();
  }
}

function remove(folder: string): void {
  fs.rmSync(folder, { recursive: true, force: true });
}
