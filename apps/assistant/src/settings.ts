import { type Settings, type SettingSpec, TIME_ZONE_SETTING } from '@quarterdeck/base';
import { databaseSettings } from '@quarterdeck/database';

export const DEFAULT_PORT = 8000;
export const DATABASE_SETTING = 'ASSISTANT_DATABASE_URL';

const setting = (name: string, fallback: string | number | undefined, description: string): SettingSpec => ({
  name,
  default: fallback?.toString(),
  description,
});

export const SETTINGS: SettingSpec[] = [
  { name: 'GEMINI_API_KEY', secret: true, description: 'The key for chat. The boards work without it.' },
  setting(
    'GEMINI_BASE_URL',
    'https://generativelanguage.googleapis.com/v1beta/openai/',
    "Gemini's OpenAI-compatible address.",
  ),
  setting('GEMINI_MODEL', 'gemini-3.8-flash', 'The model that answers.'),
  setting(
    'GEMINI_ESCALATION_MODEL',
    undefined,
    'A stronger model, for turns in which the person asks for it.',
  ),
  setting(
    'GEMINI_REASONING_EFFORT',
    'low',
    "The usual model's `reasoning_effort`, or `default` to send none.",
  ),
  setting('GEMINI_RETRY_DELAY', 2, 'Seconds before the model is tried again. It grows to at most 60.'),
  { ...setting('APP_HOST', '127.0.0.1', 'The address to bind.'), flag: '--host <host>' },
  { ...setting('APP_PORT', DEFAULT_PORT, 'The port to bind; 0 for any free one.'), flag: '--port <port>' },
  setting('ASSISTANT_CORS_ORIGINS', undefined, 'Origins whose pages may call the API, separated by commas.'),
  setting(
    'ASSISTANT_MCP_SERVERS',
    undefined,
    'Running servers to attach, as `name=url,name=url`. By default it starts those that are configured.',
  ),
  setting('ASSISTANT_HISTORY_CHARS', 200_000, 'How much of a thread the model sees.'),
  setting('ASSISTANT_APPROVAL_TIMEOUT', 600, 'Seconds after which an unanswered approval counts as a no.'),
  setting('MCP_SERVER_COMMAND', undefined, 'Another todo server to start over stdio. By default todo-mcp.'),
  setting('MCP_SERVER_ARGS', undefined, 'Its arguments, separated by commas.'),
  setting('MCP_SERVER_TIMEOUT', 5, 'Seconds for a server to connect, and to list its tools.'),
  setting('MCP_RETRY_DELAY', 1, 'Seconds before a server is tried again. It grows to at most 30.'),
  setting(
    'CIRCUIT_BREAKER_MCP_FAILURE_THRESHOLD',
    5,
    'Failures in a row after which a server is left alone.',
  ),
  setting('CIRCUIT_BREAKER_MCP_RECOVERY_TIMEOUT', 30, 'Seconds for which it is left alone.'),
  setting(
    'CIRCUIT_BREAKER_GEMINI_FAILURE_THRESHOLD',
    3,
    'Failures in a row after which the model is left alone.',
  ),
  setting('CIRCUIT_BREAKER_GEMINI_RECOVERY_TIMEOUT', 60, 'Seconds for which it is left alone.'),
  setting('MAX_INPUT_LENGTH', 5000, 'The longest message, in characters.'),
  setting('REQUEST_TIMEOUT', 30, 'Seconds for a turn, not counting the wait for an approval.'),
  setting('MAX_CONCURRENT_CONNECTIONS', 100, 'Turns at once, and also open WebSockets.'),
  TIME_ZONE_SETTING,
  ...databaseSettings(DATABASE_SETTING),
];

export const milliseconds = (settings: Settings, name: string): number => settings.number(name) * 1000;
export const wholeNumber = (settings: Settings, name: string): number =>
  settings.number(name, { min: 1, integer: true });
