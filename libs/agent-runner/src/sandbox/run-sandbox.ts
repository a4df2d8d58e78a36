import fs from 'node:fs';
import path from 'node:path';
import { AppError, makeFolder } from '@quarterdeck/base';
import {
  allowsHost,
  type ClaimedRun,
  type SandboxRules,
  type SessionSandbox,
} from '@quarterdeck/coordinator-protocol';
import { toCommand } from '../agents/command-line.js';
import type { AgentCommand, McpServer } from '../executor.js';
import { deleteFolder } from '../git/delete-folder.js';
import type { ProcessGroups } from '../processes/process-groups.js';
import type { SessionWorktree } from '../worktrees/session-worktree.js';
import type { Worktrees } from '../worktrees/worktrees.js';
import { sandboxForAgent } from './agent-sandbox.js';
import { Bubblewrap } from './bubblewrap.js';
import { AT_WORK } from './leftovers.js';
import { follow } from './mounts.js';
import { contains } from './paths.js';
import { stateOfSession } from './private-records.js';
import { serverCommandOf } from './programs.js';
import { projectWorkplace, type Workplace } from './project-folder.js';
import { modelHostsOf, ruleFor, rulesOf } from './rules.js';
import { Sandbox, type SandboxPlan } from './sandbox.js';

interface Dependencies {
  worktrees: Worktrees;
  groups: ProcessGroups;
  hostname: string;
  facadeUrl: string;
  warn: (warnings: string[]) => void;
}

const ALLOW_ADVICE = 'If it is needed, add it to sandbox.allow in the blueprint or the profile, and resume.';
const CHILD_ADVICE = 'If it is needed, add it to sandbox.allow for this session and for those above it.';

async function refuseIfBeyondParent(
  parent: SessionSandbox,
  project: string,
  { hostname, worktrees }: Dependencies,
): Promise<void> {
  const refuse = (where: string, hint: string): AppError =>
    new AppError('forbidden', `A child of a sandboxed session must work ${where}.`, {
      hint,
      reason: 'sandbox_inherited',
    });
  if (parent.hostname !== hostname || !contains(parent.folder, project))
    throw refuse(
      `inside that one's folder, ${parent.folder} on ${parent.hostname}`,
      'Leave out project_dir, or name a folder in there.',
    );
  // Any other runner would show it the user's repository in place of the private one.
  if (parent.is_worktree && !(await worktrees.sandboxedAround(parent.folder)))
    throw refuse(
      `on the runner that made ${parent.folder}`,
      'Give the runners of one machine the same QUARTERDECK_HOME, or each its own RUNNER_HOSTNAME.',
    );
}

/** One run's sandbox: settled before anything is made, and placed once the run has its folder. */
export class RunSandbox {
  private workplace: Workplace | undefined;

  private constructor(
    readonly rules: SandboxRules,
    /** The real path of the run's project folder. */
    readonly project: string,
    private readonly run: ClaimedRun,
    private readonly agent: AgentCommand | undefined,
    private readonly bubblewrap: Bubblewrap,
    private readonly deps: Dependencies,
  ) {}

  /** @param asked The rules of the run's blueprint and profile. */
  static async settle(
    run: ClaimedRun,
    { asked, agent, project }: { asked: SandboxRules[]; agent: AgentCommand | undefined; project: string },
    deps: Dependencies,
  ): Promise<RunSandbox> {
    const { machine } = deps.worktrees;
    const real = fs.realpathSync(project);
    if (run.sandbox?.parent) await refuseIfBeyondParent(run.sandbox.parent, real, deps);
    const rules = rulesOf(asked, modelHostsOf(agent, machine.env), run.sandbox ?? {}, machine.env);
    const missing = rules.read.filter((file) => !follow(file));
    deps.warn(missing.map((file) => `sandbox.read names ${file}, which ${deps.hostname} does not have.`));
    return new RunSandbox(rules, real, run, agent, await Bubblewrap.on(machine), deps);
  }

  private get state(): string {
    return stateOfSession(this.deps.worktrees.machine, this.run.session_id);
  }

  /** Gives what the coordinator should keep. Without a worktree, the run works in its project. */
  async place(worktree: SessionWorktree | undefined): Promise<SessionSandbox> {
    const { run, deps, state } = this;
    const { worktrees, hostname } = deps;
    makeFolder(state, 0o700);
    // A caller may give a new session the id of a deleted one.
    if (run.type === 'start_session' && fs.existsSync(path.join(state, 'agent')))
      await deleteFolder(path.join(state, 'agent'));
    if (worktree) fs.writeFileSync(path.join(state, AT_WORK), '');
    const shared = worktree ?? (await worktrees.sandboxedAround(this.project));
    // A child gets its parent's folder as that one has it. A path further in could be swapped for a link.
    const top = run.sandbox?.parent?.folder ?? this.project;
    this.workplace = shared
      ? {
          folder: shared.record.path,
          mounts: (await shared.privateRepository())!.mounts,
          release: () => undefined,
        }
      : await projectWorkplace(top, worktrees.machine, state);
    return { ...this.rules, hostname, folder: this.workplace.folder, is_worktree: shared !== undefined };
  }

  /** Set-ups and checks have a home folder apart from the agent's, and so not its login. */
  forCommands(): Sandbox {
    return new Sandbox({ ...this.plan(), state: path.join(this.state, 'commands') });
  }

  /** Call it while nothing of the session runs. */
  async forAgent(servers: McpServer[]): Promise<Sandbox> {
    const { agent, deps, rules } = this;
    const blueprint = this.run.resolved_agent_blueprint;
    const scripts = [blueprint?.script_path ?? [], blueprint?.capability_scripts ?? []].flat();
    const allow = [...rules.allow, ...ruleFor(deps.facadeUrl)];
    const plan = {
      ...this.plan(),
      rules: { ...rules, allow },
      state: path.join(this.state, 'agent'),
      keepsTemporary: blueprint?.type !== 'procedural',
      programs: [
        ...(blueprint?.command ? [toCommand(blueprint.command)] : []),
        ...scripts.map((script) => [script]),
        ...servers.flatMap((server) => ('command' in server ? [serverCommandOf(server)] : [])),
      ],
    };
    for (const server of servers) {
      const [rule = ''] = 'url' in server ? ruleFor(server.url) : [];
      const [host = '', port] = rule.split(':');
      if (rule && !allowsHost(allow, host, Number(port)))
        deps.warn([`The sandbox blocks ${rule}, where the MCP server "${server.name}" is. ${this.advice}`]);
    }
    return agent ? sandboxForAgent(agent, plan) : new Sandbox(plan);
  }

  /** Call it once the run's processes have ended and its worktree is closed. It never rejects. */
  async release(): Promise<void> {
    this.workplace?.release();
    await fs.promises.rm(path.join(this.state, AT_WORK), { force: true }).catch(() => undefined);
    const { resolved_agent_blueprint: blueprint, wants_worktree } = this.run;
    // A script is never resumed, but its worktree may be merged.
    if (blueprint?.type === 'procedural')
      await deleteFolder(path.join(this.state, wants_worktree ? 'agent' : '')).catch(() => undefined);
  }

  private get advice(): string {
    return this.run.sandbox?.parent ? CHILD_ADVICE : ALLOW_ADVICE;
  }

  private plan(): Omit<SandboxPlan, 'state'> {
    const { bubblewrap, rules, project, advice } = this;
    const { worktrees, groups, warn } = this.deps;
    const { folder, mounts } = this.workplace!;
    const { machine } = worktrees;
    return {
      machine,
      bubblewrap,
      groups,
      rules,
      folder,
      mounts,
      project,
      onBlocked: (rule) => warn([`The sandbox blocked ${rule}. ${advice}`]),
      programs: [],
      keepsTemporary: true,
    };
  }
}
