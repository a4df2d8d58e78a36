import type { ServiceContext } from '@quarterdeck/base';
import { CLIENT_SETTINGS } from '@quarterdeck/coordinator-client';
import type { ServerDefinition } from '@quarterdeck/mcp-core';
import { prompts } from './facade/prompts.js';
import type { Services } from './facade/services.js';
import { answerAgentRequest } from './facade/tools/answer-agent-request.js';
import { deleteAllAgentSessions } from './facade/tools/delete-all-agent-sessions.js';
import { discardAgentSessions } from './facade/tools/discard-agent-sessions.js';
import { getAgentSessionChanges } from './facade/tools/get-agent-session-changes.js';
import { getAgentSessionEvents } from './facade/tools/get-agent-session-events.js';
import { getAgentSessionResult } from './facade/tools/get-agent-session-result.js';
import { getAgentSessionStatus } from './facade/tools/get-agent-session-status.js';
import { listAgentBlueprints } from './facade/tools/list-agent-blueprints.js';
import { listAgentSessions } from './facade/tools/list-agent-sessions.js';
import { mergeAgentSessions } from './facade/tools/merge-agent-sessions.js';
import { publishAgentSession } from './facade/tools/publish-agent-session.js';
import { resumeAgentSession } from './facade/tools/resume-agent-session.js';
import { startAgentSession } from './facade/tools/start-agent-session.js';
import { stopAgentSession } from './facade/tools/stop-agent-session.js';
import { waitForAgentSessions } from './facade/tools/wait-for-agent-sessions.js';
import { ORCHESTRATOR_SETTINGS, usesLocalCoordinator } from './settings.js';

function workingDirectory(): string | undefined {
  try {
    return process.cwd();
  } catch {
    // The folder has been deleted, so the runner's default applies.
    return undefined;
  }
}

async function createServices(context: ServiceContext): Promise<Services> {
  if (!usesLocalCoordinator(context.settings)) {
    const { ConfiguredCoordinator } = await import('./connect/configured.js');
    return { ...context, source: new ConfiguredCoordinator(context) };
  }
  const { LocalCoordinator } = await import('./connect/local.js');
  return { ...context, source: new LocalCoordinator(context), defaultProjectDir: workingDirectory };
}

/** The tools without the program's own commands, as the library and a runner serve them. */
export const facadeServer: ServerDefinition<Services> = {
  name: 'orchestrator-mcp',
  description: 'Delegate work to agent sessions behind a coordinator.',
  instructions:
    'Delegates work to other agents. Pick one with list_agent_blueprints and give it a self-contained prompt with ' +
    'start_agent_session. When a wait runs out the work goes on: keep the session_id and call get_agent_session_result. ' +
    'For parallel work, start each session with mode async_poll, and with worktree if it edits files; then call ' +
    'wait_for_agent_sessions. A reply with requests is not a result: an agent waits until answer_agent_request ' +
    'settles each. Ask your user unless their instructions already decide it, then wait again. ' +
    "Do not take an agent's word for its work: with worktree, give check, a command such as the tests, and setup if " +
    'that needs dependencies. Review with get_agent_session_changes, send feedback with resume_agent_session, and ' +
    'finish with merge_agent_sessions or publish_agent_session. discard_agent_sessions cleans up.',
  defaultPort: 8003,
  settings: ORCHESTRATOR_SETTINGS,
  hasOwners: true,
  tools: [
    listAgentBlueprints,
    listAgentSessions,
    startAgentSession,
    resumeAgentSession,
    getAgentSessionStatus,
    getAgentSessionResult,
    getAgentSessionEvents,
    waitForAgentSessions,
    answerAgentRequest,
    stopAgentSession,
    getAgentSessionChanges,
    mergeAgentSessions,
    publishAgentSession,
    discardAgentSessions,
    deleteAllAgentSessions,
  ],
  prompts,
  probe: { tool: 'list_agent_blueprints' },
  describeBackend(settings) {
    if (usesLocalCoordinator(settings)) return { address: 'local coordinator', origin: 'default' };
    const addresses = settings
      .require(CLIENT_SETTINGS.urls)
      .map(({ origin, pathname }) => origin + pathname.replace(/\/+$/, ''));
    return { address: addresses.join(','), origin: 'configured' };
  },
  createServices,
  closeServices: ({ source }) => source.close(),
  doctor: async (services, signal) => (await import('./commands/doctor.js')).doctor(services, signal),
};
