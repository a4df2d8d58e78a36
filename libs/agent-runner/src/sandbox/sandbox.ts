import path from 'node:path';
import { AppError, expandPath, makeFolder } from '@quarterdeck/base';
import type { SandboxRules } from '@quarterdeck/coordinator-protocol';
import type { Command } from '../agents/command-line.js';
import { locateProgram, type ProcessGroup, type ProcessGroups } from '../processes/process-groups.js';
import { type Bubblewrap, ignoringTerm } from './bubblewrap.js';
import { proxyVariables, withoutOutside } from './environment.js';
import { Gateway } from './gateway.js';
import { connect, launcherOf } from './launcher.js';
import type { Machine } from './machine.js';
import { coversPrivateFolder, follow, type Mount, readable, systemMounts } from './mounts.js';
import { contains, makeFolderInside } from './paths.js';
import { programMounts } from './programs.js';

/** What set-ups, checks and agents' commands usually need, wherever it is installed. */
const TOOLS = [process.execPath, 'node', 'npm', 'npx', 'git', 'bash'].map((program) => [program]);
const CERTIFICATES = ['NODE_EXTRA_CA_CERTS', 'SSL_CERT_FILE', 'REQUESTS_CA_BUNDLE'];
/** @limit The blocked hosts that a sandbox names. Further ones are blocked without a word. */
const MAX_REPORTED_HOSTS = 20;

export interface SandboxPlan {
  machine: Machine;
  bubblewrap: Bubblewrap;
  groups: ProcessGroups;
  rules: SandboxRules;
  /** What it may write, and the mounts that this takes. */
  folder: string;
  mounts: Mount[];
  /** The project's own checkout, which no program's folder may bring in. */
  project: string;
  /** Holds its home folder and its temporary folder. */
  state: string;
  /** Whether the temporary folder outlasts each program. */
  keepsTemporary: boolean;
  /** The commands that it must be able to start. */
  programs: string[][];
  /** Variables that would lead its agent to the user's own state. */
  withheld?: string[];
  /** Folders of its home that it may not write. */
  readOnlyInHome?: string[];
  /** Its programs make sandboxes of their own. */
  isNesting?: boolean;
  /** Gets the rule that would allow it, once for each host. */
  onBlocked: (rule: string) => void;
}

/** Starts programs that can write only to one folder and their own state, and reach only the allowed hosts. */
export class Sandbox {
  readonly home: string;
  /** What its programs inherit. */
  readonly environment: Record<string, string>;
  /** These hold whatever a profile sets. An undefined value is removed. */
  readonly fixed: Record<string, string | undefined>;
  private readonly blocked = new Set<string>();

  constructor(private readonly plan: SandboxPlan) {
    this.home = path.join(plan.state, 'home');
    for (const folder of [this.home, path.join(plan.state, 'tmp')]) makeFolder(folder, 0o700);
    const removed = Object.fromEntries((plan.withheld ?? []).map((name) => [name, undefined]));
    // Codex makes none of its helper programs if its home lies in the temporary folder.
    const TMPDIR = contains('/tmp', this.home) ? '/var/tmp' : '/tmp';
    this.fixed = { ...removed, HOME: this.home, TMPDIR };
    this.environment = this.withFixed(withoutOutside(plan.machine.env));
  }

  makeFolder(folder: string): void {
    makeFolderInside(this.plan.folder, folder);
  }

  async start(command: Command, cwd: string, env: Record<string, string>): Promise<ProcessGroup> {
    const { machine, bubblewrap, groups, rules, isNesting } = this.plan;
    const [program, ...args] = command;
    const file = locateProgram(program, cwd, env.PATH);
    const gateway = new Gateway(rules.allow, machine.proxies, (rule) => this.report(rule));
    const wrapped = bubblewrap.wrap(launcherOf([file, ...args], gateway), this.mounts(env), cwd, {
      isNesting,
    });
    const variables = { ...this.withFixed(env), ...proxyVariables(gateway.proxyPort) };
    return groups.start(ignoringTerm(wrapped), '/', variables, (child) => connect(child, gateway));
  }

  private withFixed(env: Record<string, string>): Record<string, string> {
    const entries = Object.entries({ ...env, ...this.fixed });
    return Object.fromEntries(
      entries.flatMap(([name, value]) => (value === undefined ? [] : [[name, value]])),
    );
  }

  private mounts(env: Record<string, string>): Mount[] {
    const {
      machine,
      rules,
      folder,
      mounts,
      project,
      state,
      keepsTemporary,
      programs,
      readOnlyInHome = [],
    } = this.plan;
    const system = systemMounts(machine);
    const ours = follow(machine.home)?.real ?? machine.home;
    const untrusted = [folder, path.join(ours, 'worktrees'), path.join(ours, 'sandboxes')];
    const certificates = CERTIFICATES.flatMap((name) => env[name] || []).filter((file) =>
      path.isAbsolute(file),
    );
    const asked = [...rules.read, ...certificates].flatMap((file) => readable(file, untrusted));
    const isHidden = (file: string): boolean =>
      coversPrivateFolder(file) || system.some((other) => other.kind === 'hide' && other.path === file);
    const clash = asked.find((mount) => mount.kind === 'read' && isHidden(mount.path));
    if (clash)
      throw new AppError('forbidden', `sandbox.read names ${clash.path}, which every sandbox hides.`, {
        hint: 'Name only the files or folders that the agent needs.',
      });
    return [
      ...system,
      ...programMounts([...TOOLS, ...programs], {
        machine,
        searchPath: env.PATH,
        untrusted,
        projects: [project],
      }),
      ...asked,
      { kind: 'scratch', path: '/tmp', from: keepsTemporary ? path.join(state, 'tmp') : undefined },
      { kind: 'scratch', path: '/var/tmp' },
      { kind: 'write', path: this.home },
      ...rules.read.flatMap((file) => this.inOwnHome(file, untrusted)),
      ...readOnlyInHome.map((name): Mount => ({ kind: 'read', path: path.join(this.home, name) })),
      ...mounts,
    ];
  }

  /** Programs look for `~/.npmrc` and the like in the sandbox's home folder, so it is shown there too. */
  private inOwnHome(file: string, untrusted: string[]): Mount[] {
    const userHome = expandPath('~', this.plan.machine.env);
    const from = contains(userHome, path.resolve(file)) && follow(file, untrusted)?.real;
    if (!from) return [];
    const shown = path.join(this.home, path.relative(userHome, file));
    makeFolderInside(this.home, path.dirname(shown));
    return [{ kind: 'read', path: shown, from }];
  }

  private report(rule: string): void {
    const { blocked, plan } = this;
    if (blocked.has(rule) || blocked.size >= MAX_REPORTED_HOSTS) return;
    blocked.add(rule);
    plan.onBlocked(rule);
  }
}
