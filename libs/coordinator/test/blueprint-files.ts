import fs from 'node:fs';
import path from 'node:path';
import { temporaryFolder } from '@quarterdeck/testing';

export type Files = Record<string, string | Buffer | object>;

/** Writes the files under `root`, objects as JSON, and gives the path of its agents folder. */
export function writeBlueprints(files: Files, root = temporaryFolder()): string {
  for (const [name, content] of Object.entries(files)) {
    const file = path.join(root, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    const isRaw = typeof content === 'string' || Buffer.isBuffer(content);
    fs.writeFileSync(file, isRaw ? content : JSON.stringify(content, null, 2));
  }
  return path.join(root, 'agents');
}

export const agentFile = (name: string, fields: object = {}): Files => ({
  [`agents/${name}/agent.json`]: { name, description: `The ${name}`, ...fields },
});
