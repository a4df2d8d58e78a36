import { geminiApi } from './gemini-api.js';
import { type AgentProgram, DUMMY_KEY, writeConfig } from './program.js';
import { mcpToolName, offeredTool } from './script.js';

export const GEMINI_MODEL = 'gemini-2.5-flash';

export const QUIET_SETTINGS = {
  privacy: { usageStatisticsEnabled: false },
  telemetry: { enabled: false },
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
};

export const gemini: AgentProgram = {
  command: ['gemini', '--acp'],
  api: geminiApi,

  configure(home, modelUrl) {
    const settings = {
      ...QUIET_SETTINGS,
      // By default it retries a 429 for minutes.
      general: { ...QUIET_SETTINGS.general, maxAttempts: 1 },
      // By default it first asks another model which one to use.
      model: { name: GEMINI_MODEL },
    };
    writeConfig(home, '.gemini/settings.json', JSON.stringify(settings));
    return {
      GEMINI_API_KEY: DUMMY_KEY,
      GOOGLE_GEMINI_BASE_URL: modelUrl,
      GEMINI_CLI_TRUST_WORKSPACE: 'true',
      // By default it loads itself once more, only to give the second process a larger heap.
      GEMINI_CLI_NO_RELAUNCH: 'true',
    };
  },

  tools: {
    write: (file_path, content) => ({ tool: 'write_file', args: { file_path, content } }),
    read: (file_path) => ({ tool: 'read_file', args: { file_path } }),
    run: (command) => ({ tool: 'run_shell_command', args: { command, description: 'Run a command' } }),
    mcp: (call, offered) => ({ tool: offeredTool(offered, mcpToolName('mcp_', call)), args: call.args }),
    ask() {
      throw new Error('Gemini CLI has no tool for questions over ACP.');
    },
  },
};
