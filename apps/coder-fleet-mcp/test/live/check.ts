import { isAppError } from '@quarterdeck/base';
import { CoderError } from '@quarterdeck/coder-client/rules';
import { differs, type Fact, notTried, Verdict } from './fact.js';
import { outOfTime } from './fleet.js';
import type { TestAgent } from './test-agent.js';

export interface Check {
  name: string;
  /** What holds if the check passes, as a sentence. */
  assumption: string;
  /** What must be there first. An `idle` agent is made so if it can be. */
  needs?: 'agent' | 'idle';
  chatsOnly?: boolean;
  /** Returns, perhaps with what it saw, if the assumption holds. Otherwise it throws a verdict. */
  run: (agent: TestAgent) => Promise<Fact | void>;
}

export interface Result {
  name: string;
  outcome: 'holds' | Verdict['outcome'];
  seen?: Fact;
}

/** An error's message is left out, since it can quote the deployment. */
function verdictOf(error: unknown): Verdict {
  if (error instanceof Verdict) return error;
  if (error instanceof CoderError) return differs`a request failed: ${error.code}, HTTP ${error.status}`;
  return isAppError(error) ? differs`a request failed: ${error.code}` : differs`the check itself broke`;
}

async function prepare({ needs, chatsOnly }: Check, agent: TestAgent): Promise<void> {
  if (agent.run.fleet.deadline.hasPassed) throw outOfTime();
  if (!needs) return;
  if (!agent.created) throw notTried`no agent was created`;
  if (chatsOnly && agent.created.kind !== 'chat') throw notTried`it needs Chats, and the agent is a task`;
  if (needs !== 'idle') return;
  await agent.makeIdle().catch((error: unknown) => {
    const { outcome, seen } = verdictOf(error);
    throw outcome === 'differs' ? notTried`the agent could not be made idle (${seen})` : error;
  });
}

/** One after the other, whatever becomes of each. */
export async function runChecks(
  checks: Check[],
  agent: TestAgent,
  onResult: (result: Result) => void,
): Promise<Result[]> {
  const results: Result[] = [];
  for (const check of checks) {
    const { name } = check;
    const result = await prepare(check, agent)
      .then(async () => {
        const seen = await check.run(agent);
        // Its watch for a late change may have been cut short.
        if (agent.run.fleet.deadline.hasPassed) throw outOfTime();
        return seen;
      })
      .then(
        (seen): Result => ({ name, outcome: 'holds', seen: seen ?? undefined }),
        (error: unknown): Result => {
          const { outcome, seen } = verdictOf(agent.run.fleet.deadline.hasPassed ? outOfTime() : error);
          return { name, outcome, seen };
        },
      );
    onResult(result);
    results.push(result);
  }
  return results;
}
