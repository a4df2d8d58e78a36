import { anthropicApi } from './anthropic-api.js';
import { type AgentProgram, DUMMY_KEY, writeConfig } from './program.js';
import { formOf, mcpToolName, offeredTool } from './script.js';

const TURNED_OFF = ['AUTOUPDATE', 'MODELS_FETCH', 'DEFAULT_PLUGINS', 'LSP_DOWNLOAD', 'SHARE'];

const modelOf = (id: string): object => ({
  id,
  name: id,
  release_date: '2025-10-01',
  attachment: true,
  reasoning: true,
  temperature: true,
  tool_call: true,
  cost: { input: 3, output: 15, cache_read: 0.3 },
  limit: { context: 200_000, output: 64_000 },
});

/** What the scripted model offers, in the form of models.dev. */
const CATALOGUE = {
  anthropic: {
    id: 'anthropic',
    name: 'Anthropic',
    env: ['ANTHROPIC_API_KEY'],
    npm: '@ai-sdk/anthropic',
    models: Object.fromEntries(['claude-sonnet-4-5', 'claude-haiku-4-5'].map((id) => [id, modelOf(id)])),
  },
};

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
    // Its built-in list has every vendor's models, and reading that is half of a start. A sandbox still gets that one.
    writeConfig(home, '.cache/opencode/models.json', JSON.stringify(CATALOGUE));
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
