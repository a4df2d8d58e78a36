import type { ServerDefinition } from '@quarterdeck/mcp-core';
import { addCommands } from './commands/index.js';
import { type Backend, onBackend, openBackend } from './connect/backend.js';
import { coordinatorUrls } from './connect/configured.js';
import { prompts } from './facade/prompts.js';
import { deleteAllAgentSessions } from './facade/tools/delete-all-agent-sessions.js';
import { getAgentSessionEvents } from './facade/tools/get-agent-session-events.js';
import { getAgentSessionResult } from './facade/tools/get-agent-session-result.js';
import { getAgentSessionStatus } from './facade/tools/get-agent-session-status.js';
import { listAgentBlueprints } from './facade/tools/list-agent-blueprints.js';
import { listAgentSessions } from './facade/tools/list-agent-sessions.js';
import { resumeAgentSession } from './facade/tools/resume-agent-session.js';
import { startAgentSession } from './facade/tools/start-agent-session.js';
import { stopAgentSession } from './facade/tools/stop-agent-session.js';
import { waitForAgentSessions } from './facade/tools/wait-for-agent-sessions.js';
import { ORCHESTRATOR_SETTINGS, usesLocalCoordinator } from './settings.js';

export const server: ServerDefinition<Backend> = {
  name: 'orchestrator-mcp',
  description: 'Delegate work to agent sessions behind a coordinator.',
  instructions:
    'Delegates work to other agents. Pick one with list_agent_blueprints and give it a self-contained prompt with ' +
    'start_agent_session. When a wait runs out the work goes on: keep the session_id and call get_agent_session_result. ' +
    'For parallel work, start each session with mode async_poll, and with worktree if it edits files; then call ' +
    'wait_for_agent_sessions.',
  defaultPort: 8003,
  settings: ORCHESTRATOR_SETTINGS,
  tools: [
    listAgentBlueprints,
    listAgentSessions,
    startAgentSession,
    resumeAgentSession,
    getAgentSessionStatus,
    getAgentSessionResult,
    getAgentSessionEvents,
    waitForAgentSessions,
    stopAgentSession,
    deleteAllAgentSessions,
  ].map(onBackend),
  prompts,
  probe: { tool: 'list_agent_blueprints' },
  describeBackend(settings) {
    if (usesLocalCoordinator(settings)) return { address: 'local coordinator', origin: 'default' };
    const addresses = coordinatorUrls(settings).map(
      ({ origin, pathname }) => origin + pathname.replace(/\/+$/, ''),
    );
    return { address: addresses.join(','), origin: 'configured' };
  },
  createServices: openBackend,
  closeServices: (backend) => backend.close(),
  doctor: async (backend, signal) => (await import('./commands/doctor.js')).doctor(backend, signal),
  addCommands,
};
