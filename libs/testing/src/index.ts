export { type LoopbackServer, serveHandlers } from './loopback.js';
export { binPath, cleanEnvironment, freePort, recordingsPath, temporaryFolder } from './workspace.js';
export { isAlive, runBin, type RunningBin, startBin } from './bins.js';
export { startSupervisord, type TestSupervisord } from './supervisord.js';
export { startPostgres, type TestPostgres } from './postgres.js';
export { startOAuthProvider } from './oauth-provider.js';
export { scriptedAgentCommand } from './fake-agent.js';
export { type ScriptedGemini, startScriptedGemini } from './gemini.js';
export type { ModelReply, ModelRequest } from './agents/model.js';
export { realAgent, TOKENS_PER_ANSWER } from './agents/real-agent.js';
export type { Step } from './agents/script.js';
export { SIGNATURE, startScriptedModel } from './scripted-model.js';
export {
  around,
  badJson,
  type BadJson,
  firstBadReply,
  MAX_REFUSAL_BYTES,
  REFUSAL_CAP_MS,
  sendBody,
  SMALL_HEAP,
  unreadableJson,
} from './bad-json.js';
export { startCollector } from './collector.js';
export { newRepository } from './repository.js';
export { launchChromium } from './chromium.js';
