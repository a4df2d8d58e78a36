import { anthropicApi } from './anthropic-api.js';
import { type AgentProgram, DUMMY_KEY, writeConfig } from './program.js';
import { formOf, mcpToolName, offeredTool } from './script.js';

const TURNED_OFF = ['AUTOUPDATE', 'MODELS_FETCH', 'DEFAULT_PLUGINS', 'LSP_DOWNLOAD', 'SHARE'];

export const opencode: AgentProgram = {
  command: ['opencode', 'acp'],
  api: anthropicApi,

  configure(home, modelUrl) {
    // No permissions: making it ask is the preset's job.
    const config = {
      model: 'anthropic/claude-sonnet-4-5',
      // It would copy the project into a repository of its own at every step.
      snapshot: false,
      enabled_providers: ['anthropic'],
      provider: { anthropic: { options: { baseURL: `${modelUrl}/v1` } } },
    };
    writeConfig(home, '.config/opencode/opencode.json', JSON.stringify(config));
    // Unless its plugin package looks installed, every start tries to fetch that from npm.
    const dependencies = { '@opencode-ai/plugin': '*' };
    writeConfig(
      home,
      '.config/opencode/package-lock.json',
      JSON.stringify({ packages: { '': { dependencies } } }),
    );
    writeConfig(home, '.config/opencode/node_modules/.keep', '');
    return {
      OPENCODE_EXPERIMENTAL_DISABLE_FILEWATCHER: '1',
      ANTHROPIC_API_KEY: DUMMY_KEY,
      ...Object.fromEntries(TURNED_OFF.map((name) => [`OPENCODE_DISABLE_${name}`, '1'])),
    };
  },

  tools: {
    write: (filePath, content) => ({ tool: 'write', args: { filePath, content } }),
    read: (filePath) => ({ tool: 'read', args: { filePath } }),
    run: (command) => ({ tool: 'bash', args: { command, description: 'Run a command' } }),
    mcp: (call, offered) => ({ tool: offeredTool(offered, mcpToolName('', call)), args: call.args }),
    ask: (question, offered) => ({
      tool: offeredTool(offered, /^question$/),
      args: { questions: [formOf(question)] },
    }),
  },
};
