import fs from 'node:fs';
import path from 'node:path';

/**
 * @typedef {object} Program
 * @property {string} name
 * @property {string[]} commands All of them must be found.
 * @property {('test' | 'start')[]} neededBy
 * @property {string[]} [folders] Where it may be apart from PATH. One `*` stands for a version; the newest wins.
 * @property {string} [debian] Its package in Debian.
 * @property {string} [conda] Its package in conda-forge.
 * @property {string} [pypi] Its package in PyPI.
 * @property {string} [npm] Its package in npm, with an exact version.
 * @property {string[]} [npmDependencies] Exact versions for what that package asks for by a range.
 * @property {string} [binFolder] Where a private copy has its commands, if not in `bin`.
 * @property {boolean} [pinned] Only a private copy of the version that its packages name will do, whatever is on PATH.
 */

/** @type {Program} */
export const SUPERVISORD = {
  name: 'supervisord',
  commands: ['supervisord', 'supervisorctl'],
  neededBy: ['test', 'start'],
  debian: 'supervisor',
  conda: 'supervisor',
  pypi: 'supervisor',
};

/** @type {Program} */
export const POSTGRESQL = {
  name: 'postgresql',
  commands: ['initdb', 'postgres'],
  neededBy: ['test'],
  folders: ['/usr/lib/postgresql/*/bin'],
  debian: 'postgresql',
  conda: 'postgresql',
};

/** It exists only for Linux. @type {Program} */
export const BUBBLEWRAP = {
  name: 'bubblewrap',
  commands: ['bwrap'],
  neededBy: process.platform === 'linux' ? ['test', 'start'] : [],
  debian: 'bubblewrap',
  conda: 'bubblewrap',
};

/** @type {Program} */
const GEMINI_CLI = {
  name: 'gemini-cli',
  commands: ['gemini'],
  neededBy: ['test'],
  npm: '@google/gemini-cli@0.72.0',
  pinned: true,
};

const OPENCODE_BUILD = `opencode-${process.platform}-${process.arch === 'x64' ? 'x64-baseline' : process.arch}`;

/** The real coding agents. @type {Program[]} */
export const AGENTS = [
  GEMINI_CLI,
  {
    // It names an exact version of Claude Code.
    name: 'claude-agent-acp',
    commands: ['claude-agent-acp'],
    neededBy: [],
    npm: '@agentclientprotocol/claude-agent-acp@0.101.0',
    pinned: true,
  },
  {
    name: 'codex-acp',
    commands: ['codex-acp'],
    neededBy: [],
    npm: '@agentclientprotocol/codex-acp@2.13.0',
    npmDependencies: ['@openai/codex@0.172.0'],
    binFolder: 'node_modules/.bin',
    pinned: true,
  },
  {
    name: 'opencode',
    commands: ['opencode'],
    neededBy: [],
    // opencode-ai is a stub, over which a script copies this build. It would download a second one too.
    npm: `${OPENCODE_BUILD}@1.19.5`,
    binFolder: `lib/node_modules/${OPENCODE_BUILD}/bin`,
    pinned: true,
  },
];

const hasWholeChromium = (process.env.PATH ?? '')
  .split(path.delimiter)
  .some((folder) => fs.existsSync(path.join(folder, 'chromium')));

/** The tests prefer its headless shell, but the whole browser will do. @type {Program} */
const CHROMIUM = {
  name: 'Chromium',
  commands: [hasWholeChromium ? 'chromium' : 'chromium-headless-shell'],
  neededBy: ['test'],
  debian: 'chromium-headless-shell',
};

/** @type {Program[]} */
const PROGRAMS = [
  SUPERVISORD,
  POSTGRESQL,
  BUBBLEWRAP,
  { name: 'OpenSSL', commands: ['openssl'], neededBy: ['test'], debian: 'openssl', conda: 'openssl' },
  {
    name: 'Redis',
    commands: ['redis-server'],
    neededBy: ['test'],
    debian: 'redis-server',
    conda: 'redis-server',
  },
  CHROMIUM,
  { name: 'Taskwarrior', commands: ['task'], neededBy: ['test'], debian: 'taskwarrior' },
  ...AGENTS,
];

/** @type {Program} */
export const NODE_24 = {
  name: 'node',
  commands: ['node'],
  neededBy: [],
  conda: 'nodejs=24',
  // A third party's copy, for machines with no conda tool.
  npm: `node-${process.platform}-${process.arch}@24.21.0`,
  pinned: true,
};

/** @param {'test' | 'start'} purpose */
export const programsFor = (purpose) => PROGRAMS.filter(({ neededBy }) => neededBy.includes(purpose));
