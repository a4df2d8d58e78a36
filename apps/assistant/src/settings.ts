import { setting, type Setting, type SettingSpec, TIME_ZONE_SETTING } from '@quarterdeck/base';
import { databaseSettings } from '@quarterdeck/database';

export const DEFAULT_PORT = 8000;
export const DATABASE_SETTING = 'ASSISTANT_DATABASE_URL';

const count = (spec: SettingSpec & { default: string }): Setting<number> =>
  setting.number(spec, { min: 1, integer: true });

export const SETTINGS = {
  apiKey: setting.text({
    name: 'GEMINI_API_KEY',
    secret: true,
    description: 'The key for chat. The boards work without it.',
  }),
  baseUrl: setting.url({
    name: 'GEMINI_BASE_URL',
    default: 'https://generativelanguage.googleapis.com/v1beta/openai/',
    description: "Gemini's OpenAI-compatible address.",
  }),
  model: setting.text({
    name: 'GEMINI_MODEL',
    default: 'gemini-3.8-flash',
    description: 'The model that answers.',
  }),
  escalationModel: setting.text({
    name: 'GEMINI_ESCALATION_MODEL',
    description: 'A stronger model, for turns in which the person asks for it.',
  }),
  reasoningEffort: setting.text({
    name: 'GEMINI_REASONING_EFFORT',
    default: 'low',
    description: "The usual model's `reasoning_effort`, or `default` to send none.",
  }),
  modelRetryDelayMs: setting.seconds({
    name: 'GEMINI_RETRY_DELAY',
    default: '2',
    description: 'Seconds before the model is tried again. It grows to at most 60.',
  }),
  host: setting.text({
    name: 'APP_HOST',
    default: '127.0.0.1',
    description: 'The address to bind.',
    flag: '--host <host>',
  }),
  port: setting.number(
    {
      name: 'APP_PORT',
      default: String(DEFAULT_PORT),
      description: 'The port to bind; 0 for any free one.',
      flag: '--port <port>',
    },
    { min: 0, max: 65_535, integer: true },
  ),
  corsOrigins: setting.list(
    {
      name: 'ASSISTANT_CORS_ORIGINS',
      description: 'Origins whose pages may call the API, separated by commas.',
    },
    (origin, { invalid }) => {
      if (/^https?:\/\/[^*]+$/i.test(origin) && URL.canParse(origin)) return new URL(origin).origin;
      throw invalid('a list of origins such as https://app.example.com');
    },
  ),
  oauthClientId: setting.text({
    name: 'OAUTH_CLIENT_ID',
    description: "The page's client id at OAUTH_ISSUER. With it the page offers to sign in there.",
  }),
  oauthClientSecret: setting.text({
    name: 'OAUTH_CLIENT_SECRET',
    secret: true,
    description: "That client's secret, if it has one.",
  }),
  oauthScopes: setting.text({
    name: 'OAUTH_SCOPES',
    description:
      "The scopes that the page asks the provider for. By default `read`, `write` and each server's.",
  }),
  listedServers: setting.list(
    {
      name: 'ASSISTANT_MCP_SERVERS',
      description:
        'Running servers to attach, as `name=url,name=url`. By default it starts those that are configured.',
    },
    (entry, { invalid }) => {
      const [, name, url = ''] = /^([\w-]+)\s*=\s*(https?:\/\/.+)$/i.exec(entry) ?? [];
      if (name && URL.canParse(url)) return { name, url: new URL(url) };
      throw invalid('a list such as supervisord-mcp=http://127.0.0.1:8002/mcp');
    },
  ),
  historyChars: count({
    name: 'ASSISTANT_HISTORY_CHARS',
    default: '200000',
    description: 'How much of a thread the model sees.',
  }),
  approvalTimeoutMs: setting.seconds({
    name: 'ASSISTANT_APPROVAL_TIMEOUT',
    default: '600',
    description: 'Seconds after which an unanswered approval counts as a no.',
  }),
  turnLeaseMs: setting.seconds({
    name: 'ASSISTANT_TURN_LEASE',
    default: '15',
    description:
      "Seconds of silence after which another service on the same database takes over a service's turns.",
  }),
  rulesFile: setting.path({
    name: 'ASSISTANT_RULES_FILE',
    description: 'The rules that hand work on. By default `rules.jsonc` in the home folder.',
  }),
  projectDir: setting.path({
    name: 'ASSISTANT_PROJECT_DIR',
    description: 'The repository in which agents work on todos. By default the one that was used last.',
  }),
  todoCommand: setting.text({
    name: 'MCP_SERVER_COMMAND',
    description: 'Another todo server to start over stdio. By default todo-mcp.',
  }),
  todoArguments: setting.list({
    name: 'MCP_SERVER_ARGS',
    description: 'Its arguments, separated by commas.',
  }),
  serverTimeoutMs: setting.seconds({
    name: 'MCP_SERVER_TIMEOUT',
    default: '5',
    description: 'Seconds for a server to connect, and to list its tools.',
  }),
  serverRetryDelayMs: setting.seconds({
    name: 'MCP_RETRY_DELAY',
    default: '1',
    description: 'Seconds before a server is tried again. It grows to at most 30.',
  }),
  serverFailureThreshold: count({
    name: 'CIRCUIT_BREAKER_MCP_FAILURE_THRESHOLD',
    default: '5',
    description: 'Failures in a row after which a server is left alone.',
  }),
  serverRecoveryMs: setting.seconds({
    name: 'CIRCUIT_BREAKER_MCP_RECOVERY_TIMEOUT',
    default: '30',
    description: 'Seconds for which it is left alone.',
  }),
  modelFailureThreshold: count({
    name: 'CIRCUIT_BREAKER_GEMINI_FAILURE_THRESHOLD',
    default: '3',
    description: 'Failures in a row after which the model is left alone.',
  }),
  modelRecoveryMs: setting.seconds({
    name: 'CIRCUIT_BREAKER_GEMINI_RECOVERY_TIMEOUT',
    default: '60',
    description: 'Seconds for which it is left alone.',
  }),
  maxInputLength: count({
    name: 'MAX_INPUT_LENGTH',
    default: '5000',
    description: 'The longest message, in characters.',
  }),
  turnTimeoutMs: setting.seconds({
    name: 'REQUEST_TIMEOUT',
    default: '30',
    description: 'Seconds for a turn, not counting the wait for an approval.',
  }),
  maxConnections: count({
    name: 'MAX_CONCURRENT_CONNECTIONS',
    default: '100',
    description: 'Turns at once, and also open WebSockets at /ws/chat. Ten times as many may follow threads.',
  }),
  timeZone: TIME_ZONE_SETTING,
};

export const SETTING_SPECS: SettingSpec[] = [
  ...Object.values(SETTINGS),
  ...databaseSettings(DATABASE_SETTING),
];
