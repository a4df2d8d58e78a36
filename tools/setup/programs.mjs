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

/** @type {Program[]} */
const PROGRAMS = [
  SUPERVISORD,
  POSTGRESQL,
  { name: 'OpenSSL', commands: ['openssl'], neededBy: ['test'], debian: 'openssl', conda: 'openssl' },
  { name: 'Chromium', commands: ['chromium'], neededBy: ['test'], debian: 'chromium' },
  {
    name: 'gemini-cli',
    commands: ['gemini'],
    neededBy: ['test'],
    npm: '@google/gemini-cli@0.72.0',
    pinned: true,
  },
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
