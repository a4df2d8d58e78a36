import fs from 'node:fs';
import path from 'node:path';
import { temporaryFolder } from '@quarterdeck/testing';
import { parse } from 'smol-toml';
import { expect, test } from 'vitest';
import { folderWith } from '../../test/support.js';
import { codex } from '../presets/codex.js';
import { gemini } from '../presets/gemini.js';
import { furnishHome } from './agent-home.js';

const read = (...names: string[]): string => fs.readFileSync(path.join(...names), 'utf8');

test("copies the login and the settings, without the user's conversations and MCP servers", async () => {
  const CODEX_HOME = folderWith({
    'auth.json': 'login',
    'config.toml': 'model = "m"\n[mcp_servers.mine]\ntoken = "t"\n',
    'sessions/a.jsonl': '',
  });
  const home = temporaryFolder();
  await furnishHome(home, codex, { HOME: temporaryFolder(), CODEX_HOME });
  expect(fs.readdirSync(path.join(home, '.codex')).sort()).toEqual(['auth.json', 'config.toml']);
  expect(parse(read(home, '.codex/config.toml'))).toEqual({ model: 'm', features: { plugins: false } });
});

test('keeps a login that the agent has renewed, and writes a newer one through no link', async () => {
  const HOME = folderWith({ '.gemini/oauth_creds.json': 'first', other: 'untouched' });
  const home = folderWith({ '.gemini/oauth_creds.json': 'renewed' });
  const [original, copy] = [HOME, home].map((folder) => path.join(folder, '.gemini/oauth_creds.json'));
  await furnishHome(home, gemini, { HOME });
  expect(read(copy!)).toBe('renewed');

  fs.rmSync(copy!);
  fs.symlinkSync(path.join(HOME, 'other'), copy!);
  fs.utimesSync(original!, new Date(), new Date(Date.now() + 60_000));
  await furnishHome(home, gemini, { HOME });
  expect([read(copy!), read(HOME, 'other')]).toEqual(['first', 'untouched']);
});

test('names settings that it cannot read, without quoting them', async () => {
  const HOME = folderWith({ '.gemini/settings.json': '{"key": a-secret' });
  await expect(furnishHome(temporaryFolder(), gemini, { HOME })).rejects.toThrow(
    /^The agent's settings in \S+settings.json cannot be read.$/,
  );
});
