import { AppError, type Redactor } from '@quarterdeck/base';
import type { AncestorRights, WorktreePlan } from '@quarterdeck/coordinator-protocol';
import { objectionToCommand, worksIn } from './agent-rights.js';
import { REPOSITORY_FILE, repositoryDefaults } from './repository-file.js';
import type { SessionWorktree } from './session-worktree.js';

const DEFAULT_FIX_ATTEMPTS = 2;
const DEFAULT_SECONDS = 900;

/** `prefix` is where it applies: the project folder for a call's or a blueprint's, the top for the repository's own. */
export interface Step {
  command: string;
  prefix: string;
}

/** What is really copied and run for a session. */
export interface Recipe {
  copy: { patterns: string[]; prefix: string; isDefault: boolean };
  setup: Step | undefined;
  check: Step | undefined;
  fixAttempts: number;
  seconds: number;
  warnings: string[];
}

export interface RecipeContext {
  home: string;
  hostname: string;
  redactor: Pick<Redactor, 'mask'>;
}

/** Settles the plan against the repository's defaults, and holds an agent's choices to its own policy. */
export async function recipeOf(
  worktree: SessionWorktree,
  given: WorktreePlan | null | undefined,
  context: RecipeContext,
): Promise<Recipe> {
  const plan = given ?? {};
  const { record, repository } = worktree;
  const { prefix } = record.project;
  const { defaults, unused } = await repositoryDefaults(worktree, context);
  const isComplete = [plan.copy, plan.setup, plan.check].every((value) => value != null);
  const warnings = unused && !isComplete ? [unused] : [];

  // An approval is kept, since the agent's own folder may be gone by the time of a merge.
  const objectionOf = async (
    agent: AncestorRights | null | undefined,
    command: string,
  ): Promise<string | undefined> => {
    if (!agent || record.approved.includes(command)) return undefined;
    const objection = await objectionToCommand(agent, command, repository, context.redactor);
    if (!objection) record.approved.push(command);
    return objection && `the permissions of session ${agent.session_id} deny it (${objection})`;
  };
  const stepOf = async (name: 'setup' | 'check'): Promise<Step | undefined> => {
    const isDefault = plan[name] == null;
    const command = (plan[name] ?? defaults[name])?.trim();
    if (!command) return undefined;
    // The agent that starts a session also chooses its base, and with that the file.
    const objection = await objectionOf(isDefault ? plan.started_by : plan[`${name}_by`], command);
    if (!objection) return { command, prefix: isDefault ? '' : prefix };
    const repair = "add it to permissions.commands in that session's blueprint";
    if (!isDefault)
      throw new AppError('forbidden', `An agent chose this ${name}, and ${objection}.`, {
        hint: `Give a command that it may run itself, or ${repair}.`,
      });
    warnings.push(
      `The ${name} of ${REPOSITORY_FILE} was not run: an agent started this session, and ${objection}. To run it, ${repair}.`,
    );
    return undefined;
  };

  let patterns = plan.copy ?? defaults.copy ?? [];
  if (patterns.length > 0 && record.sandbox?.isInherited) {
    warnings.push(
      'Nothing was copied: a sandboxed session started this one, and may not bring files into its reach.',
    );
    patterns = [];
  }
  const starter = plan.started_by;
  if (patterns.length > 0 && starter && !record.mayCopy) {
    if (starter.permissions.read && (await worksIn(starter, repository))) record.mayCopy = true;
    else {
      warnings.push(
        `Nothing was copied: session ${starter.session_id} started this one, and may not read the project itself.`,
      );
      patterns = [];
    }
  }
  return {
    copy: { patterns, prefix: plan.copy ? prefix : '', isDefault: !plan.copy },
    setup: await stepOf('setup'),
    check: await stepOf('check'),
    fixAttempts: plan.max_fix_attempts ?? defaults.max_fix_attempts ?? DEFAULT_FIX_ATTEMPTS,
    seconds: plan.check_timeout_seconds ?? defaults.check_timeout_seconds ?? DEFAULT_SECONDS,
    warnings,
  };
}
