import fs from 'node:fs';
import path from 'node:path';
import { run } from './commands.mjs';

/** @import { Program } from './programs.mjs' */

/**
 * @typedef {object} Machine
 * @property {NodeJS.ProcessEnv} env
 * @property {boolean} isRoot
 * @property {string} toolsFolder
 * @property {string} servicePolicy The script that Debian's packages ask before they start a service.
 *
 * @typedef {object} Installer
 * @property {string} tool
 * @property {'debian' | 'conda' | 'pypi' | 'npm'} source
 * @property {boolean} [needsRoot]
 * @property {(name: string, prefix: string, machine: Machine, program: Program) => Promise<boolean>} install
 *   Whatever it puts outside the system's folders goes under `prefix`.
 */

/**
 * @param {NodeJS.ProcessEnv} env
 * @param {string} command
 * @param {string[]} args
 */
const succeeds = async (env, command, ...args) => (await run(command, args, { env })).ok;

const REFUSE_SERVICES =
  '#!/bin/sh\n# Quarterdeck is installing a package and removes this file afterwards.\nexit 101\n';

/**
 * @param {string} policy
 * @param {() => Promise<boolean>} install
 */
async function withoutStartingServices(policy, install) {
  const current = fs.existsSync(policy) ? fs.readFileSync(policy, 'utf8') : undefined;
  // A copy of our own is what a killed run left behind.
  const isForeign = current !== undefined && current !== REFUSE_SERVICES;
  if (isForeign && current.replace(/^#.*$/gm, '').trim() === 'exit 101') return install();

  const saved = `${policy}.before-quarterdeck`;
  if (isForeign) fs.renameSync(policy, saved);
  try {
    fs.writeFileSync(policy, REFUSE_SERVICES, { mode: 0o755 });
    return await install();
  } finally {
    if (fs.existsSync(saved)) fs.renameSync(saved, policy);
    else fs.rmSync(policy, { force: true });
  }
}

/** @type {Installer} */
const apt = {
  tool: 'apt-get',
  source: 'debian',
  needsRoot: true,
  install(name, _prefix, { env, servicePolicy }) {
    const aptGet = (/** @type {string[]} */ ...args) =>
      succeeds(
        { ...env, DEBIAN_FRONTEND: 'noninteractive' },
        'apt-get',
        ...args,
        '-q',
        '-o',
        'DPkg::Lock::Timeout=120',
      );
    const install = () => aptGet('install', '-y', '--no-install-recommends', name);
    return withoutStartingServices(servicePolicy, async () => {
      if (await install()) return true;
      // One unreachable source fails the update, yet the others may have the package.
      await aptGet('update');
      return install();
    });
  },
};

/** @type {(tool: string) => Installer} */
const conda = (tool) => ({
  tool,
  source: 'conda',
  install: (name, prefix, { env }) =>
    succeeds(env, tool, 'create', '-y', '-q', '-p', prefix, '--override-channels', '-c', 'conda-forge', name),
});

/** In order of preference. @type {Installer[]} */
export const INSTALLERS = [
  apt,
  conda('micromamba'),
  conda('mamba'),
  conda('conda'),
  {
    tool: 'uv',
    source: 'pypi',
    install: (name, prefix, { env }) =>
      succeeds(
        { ...env, UV_TOOL_DIR: prefix, UV_TOOL_BIN_DIR: path.join(prefix, 'bin') },
        'uv',
        'tool',
        'install',
        name,
      ),
  },
  {
    tool: 'pipx',
    source: 'pypi',
    install: (name, prefix, { env }) =>
      succeeds(
        {
          ...env,
          PIPX_HOME: prefix,
          PIPX_BIN_DIR: path.join(prefix, 'bin'),
          PIPX_MAN_DIR: path.join(prefix, 'man'),
        },
        'pipx',
        'install',
        name,
      ),
  },
  {
    tool: 'python3',
    source: 'pypi',
    install: async (name, prefix, { env }) =>
      (await succeeds(env, 'python3', '-m', 'venv', prefix)) &&
      succeeds(env, path.join(prefix, 'bin/pip'), 'install', '--quiet', name),
  },
  {
    tool: 'npm',
    source: 'npm',
    install(name, prefix, { env }, { npmDependencies = [] }) {
      // Globally, each package gets its own dependencies, whatever is installed beside it.
      const layout = npmDependencies.length > 0 ? '--no-save' : '--global';
      const packages = [name, ...npmDependencies];
      return succeeds(env, 'npm', 'install', layout, '--prefix', prefix, '--ignore-scripts', ...packages);
    },
  },
];
