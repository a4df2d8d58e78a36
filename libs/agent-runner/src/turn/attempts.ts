import { linkedController, type ServiceContext, untilAborted, waitAtMost } from '@quarterdeck/base';
import type { ClaimedRun } from '@quarterdeck/coordinator-protocol';
import { addUsage, type Repair, repairRun } from '../checks/repair-loop.js';
import type { CoordinatorApi } from '../coordinator/api.js';
import type { Reporter } from '../coordinator/reporter.js';
import type { AgentCommand, TurnContext, TurnOutcome } from '../executor.js';
import type { ProcessGroup, ProcessGroups } from '../processes/process-groups.js';
import type { RunSandbox } from '../sandbox/run-sandbox.js';
import { credentialsOf, isLong } from './credentials.js';
import { chooseExecutor, type Executors } from './executors.js';
import { failureText } from './failure-text.js';
import { missingScripts, withAbsoluteCommands } from './local-programs.js';
import { mcpServersOf } from './mcp-servers.js';
import { fill, templatesOf } from './placeholders.js';
import type { Resumes } from './resumes.js';
import type { RunRedactor } from './run-redactor.js';

export interface AttemptDependencies {
  context: ServiceContext;
  api: CoordinatorApi;
  agents: AgentCommand[];
  executors: Executors;
  groups: ProcessGroups;
  resumes: Resumes;
  environment: Record<string, string>;
  facadeUrl: string;
}

/** What all attempts of one run share. */
interface RunScope {
  run: ClaimedRun;
  token: string;
  redactor: RunRedactor;
  reporter: Reporter;
  /** Aborts when the run is interrupted. */
  signal: AbortSignal;
}

interface Workplace {
  project: string;
  /** The project folder, or its counterpart in a worktree. */
  cwd: string;
  sandbox: RunSandbox | undefined;
  /** What the agent has yet to be told. An attempt empties both lists. */
  worktree: { briefing: string[]; notices: string[] } | undefined;
}

/** How long an interrupted executor gets to cancel politely, before its processes are signalled. */
export const CANCEL_MS = 1000;
const MAX_ERROR_LENGTH = 3000;

/** Hands a run to its executor, again after each failed check, and owns the processes that this starts. */
export class Attempts {
  private readonly groups: ProcessGroup[] = [];
  /** The agent's own id of the conversation, once this run has bound one. */
  private conversationId: string | undefined;
  /** True once an executor has the turn, unless its first program could not be started. */
  private mayHaveWorked = false;

  constructor(
    private readonly scope: RunScope,
    private readonly deps: AttemptDependencies,
  ) {}

  /** It never rejects. */
  async make(place: Workplace, repair?: Repair): Promise<TurnOutcome> {
    try {
      return await this.execute(place, repair);
    } catch (error) {
      return { error: this.explain(error), ...(!this.mayHaveWorked && { undelivered: true }) };
    }
  }

  explain(error: unknown): string {
    return this.scope.redactor.mask(failureText(error), { byShape: true, maxLength: MAX_ERROR_LENGTH });
  }

  /** Makes `endProcesses` also end the groups that the agent's commands have started by now. */
  adoptDescendants(): void {
    for (const group of this.groups) group.adoptDescendants();
  }

  async endProcesses(): Promise<void> {
    await Promise.allSettled(this.groups.splice(0).map((group) => group.end()));
  }

  /** The run's blueprint with its placeholders filled, and its MCP servers as this machine starts them. */
  private resolveBlueprint(
    run: ClaimedRun,
    { project, cwd }: Workplace,
  ): Pick<TurnContext, 'blueprint' | 'mcpServers'> {
    const { context, environment, facadeUrl } = this.deps;
    const { token, reporter } = this.scope;
    const facade = { url: facadeUrl, sessionId: run.session_id, token };
    const given = run.resolved_agent_blueprint ?? undefined;
    const templates = given ? templatesOf(given) : {};
    const blueprint = given && { ...given, ...fill(templates, facade), templates: undefined };
    const servers = mcpServersOf(templates, facade);
    // These secrets may come from the coordinator's environment, which this runner does not know.
    for (const secret of [...credentialsOf(servers), ...(run.secret_values ?? [])].filter(isLong))
      if (secret !== token) context.redactor.addRotating(secret);
    const place = { searchPath: environment.PATH, home: environment.HOME, project, cwd };
    const mcpServers = blueprint?.type === 'procedural' ? servers : withAbsoluteCommands(servers, place);
    reporter.totals.warn(missingScripts(blueprint));
    return { blueprint, mcpServers };
  }

  private async execute(place: Workplace, repair?: Repair): Promise<TurnOutcome> {
    const { deps } = this;
    const { reporter, redactor, signal } = this.scope;
    const { project, cwd } = place;
    const claimed = await deps.resumes.complete(this.scope.run, signal);
    const run = repair ? repairRun(claimed, repair, this.conversationId) : claimed;
    signal.throwIfAborted();
    const { executor, profile, warnings } = chooseExecutor(run, deps.agents, deps.executors);
    reporter.totals.warn(warnings);
    const { blueprint, mcpServers } = this.resolveBlueprint(run, place);
    // The sandbox's home folder is written to next, which nothing of an earlier attempt may race.
    if (place.sandbox) await this.endProcesses();
    const sandbox = await place.sandbox?.forAgent(mcpServers);
    const environment = sandbox?.environment ?? deps.environment;
    // It also aborts when the executor returns, so that no request outlives the turn.
    const { controller: untilOver, release } = linkedController(signal);
    const turn: TurnContext = {
      run,
      blueprint,
      cwd,
      mcpServers,
      briefing: place.worktree?.briefing.splice(0).join('\n\n'),
      notices: place.worktree?.notices.splice(0).join('\n\n'),
      environment,
      sandbox,
      signal,
      spawn: async (command, env) => {
        signal.throwIfAborted();
        if (untilOver.signal.aborted) throw new Error('The turn is over.');
        this.mayHaveWorked = this.groups.length > 0;
        const group = await (sandbox ?? deps.groups).start(command, cwd, {
          ...environment,
          PWD: cwd,
          ...env,
        });
        this.mayHaveWorked = true;
        this.groups.push(group);
        return group.child;
      },
      bind: (id) => {
        this.conversationId = id;
        return reporter.bind({ executor_session_id: id, executor_profile: profile, project_dir: project });
      },
      emit: (event) => reporter.emit(event),
      drained: () => reporter.drained(untilOver.signal),
      progress: ({ usage, warnings }) =>
        reporter.totals.update({ usage: usage && addUsage(repair?.used, usage), warnings }),
      ...(run.ask &&
        deps.api.level >= 2 && { ask: (request, own) => reporter.ask(request, [untilOver.signal, own]) }),
      redactor,
    };
    this.mayHaveWorked = true;
    const working = executor(turn);
    const abandonedAfterCancel = untilAborted(signal).then(async () => {
      await waitAtMost(working, CANCEL_MS);
      return {};
    });
    return Promise.race([working, abandonedAfterCancel]).finally(() => {
      untilOver.abort();
      release();
    });
  }
}
