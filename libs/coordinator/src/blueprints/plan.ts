import path from 'node:path';
import { AppError, mapStrings } from '@quarterdeck/base';
import type { Blueprint, Demands, JsonObject, RunRequest } from '@quarterdeck/coordinator-protocol';
import { mergeDemands } from './demands.js';
import { resolveServers } from './mcp-servers.js';
import { checkParameters, PROMPT_SCHEMA } from './parameters.js';
import { fillValues, prepareText, type RunValues } from './placeholders.js';

export interface RunInputs {
  request: Pick<RunRequest, 'type' | 'parameters' | 'scope' | 'additional_demands'>;
  /** Pass the library's own object: a copy made through JSON has lost the entries that its refs name. */
  blueprint?: Blueprint | null;
  ids: { session_id: string; run_id: string };
  /** The session that is resumed. */
  session?: Pick<Demands, 'hostname' | 'executor_profile'> | null;
  /** What that session was started with. A resume has only a prompt, but its placeholders need the rest. */
  startParameters?: JsonObject;
  /** The scope that the run inherits. */
  parentScope?: JsonObject | null;
  /** The demands that tie the agent to the runner that owns it. */
  ownerDemands?: Demands | null;
}

export interface RunPlan {
  demands: Demands;
  scope: JsonObject | null;
  /** The copy to store. It must pass through `fillEnvironment` on its way to the runner. */
  resolvedBlueprint: Blueprint | null;
}

/** Works out all that a run takes from its blueprint, or refuses the run. It reads and changes nothing. */
export function planRun(inputs: RunInputs): RunPlan {
  const { request, blueprint, ids, session, startParameters, parentScope, ownerDemands } = inputs;
  if (blueprint?.problem) throw brokenBlueprint(blueprint, blueprint.problem);
  const isResume = request.type === 'resume_session';
  const isProcedural = blueprint?.type === 'procedural';
  if (isResume && isProcedural) {
    throw new AppError(
      'invalid_input',
      `"${blueprint.name}" is a procedural agent, which keeps no conversation to resume.`,
      {
        hint: 'Start a new session instead.',
        reason: 'procedural_agent_no_resume',
        details: { agent_name: blueprint.name },
      },
    );
  }
  const ownSchema = isResume ? undefined : blueprint?.parameters_schema;
  const schema = ownSchema ?? (isProcedural ? undefined : PROMPT_SCHEMA);
  if (schema) checkParameters(request.parameters, schema, blueprint?.name ?? '(no agent)');

  const scope = parentScope || request.scope ? { ...parentScope, ...request.scope } : null;
  const demands = mergeDemands(
    ownerDemands,
    isResume ? { hostname: session?.hostname, executor_profile: session?.executor_profile } : undefined,
    blueprint?.demands,
    { executor_type: blueprint?.type ?? 'autonomous' },
    request.additional_demands,
  );
  const values = { params: { ...startParameters, ...request.parameters }, scope: scope ?? {}, runtime: ids };
  return { demands, scope, resolvedBlueprint: blueprint ? resolve(blueprint, values) : null };
}

function brokenBlueprint({ name, script }: Blueprint, problem: { path: string; cause: string }): AppError {
  const isScript = script && problem.path.endsWith(path.join('scripts', script, 'script.json'));
  return new AppError(
    'not_configured',
    `The blueprint "${name}" cannot be used. ${problem.path}: ${problem.cause}`,
    {
      hint: 'Correct that file and try again. No restart is needed.',
      reason: isScript ? 'script_not_found' : 'broken_blueprint',
      details: { agent_name: name },
    },
  );
}

/** What is run and what is permitted are never filled, so that a caller cannot change them. */
function resolve(blueprint: Blueprint, values: RunValues): Blueprint {
  const { description, skills, output_schema, system_prompt, mcp_servers } = blueprint;
  return {
    ...blueprint,
    ...mapStrings({ description, skills, output_schema }, (text) => fillValues(text, values)),
    ...(system_prompt && { system_prompt: prepareText(system_prompt, values) }),
    ...(mcp_servers && { mcp_servers: resolveServers(blueprint, values) }),
  };
}
