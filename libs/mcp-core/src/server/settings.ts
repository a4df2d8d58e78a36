import { OAUTH_SETTINGS, TOKEN_DATABASE_SETTINGS, TOKEN_SETTING } from '@quarterdeck/auth';
import { BASE_SETTINGS, setting, type Setting, type SettingSpec, splitAtCommas } from '@quarterdeck/base';
import { ALLOWED_HOSTS_SETTING, NETWORK_SETTINGS } from '@quarterdeck/http';
import { TRACING_SETTINGS } from '@quarterdeck/tracing';

const tools: Setting<string[] | undefined> = setting.custom(
  { name: 'MCP_TOOLS', flag: '--tools <names>', description: 'Offer only these tools, separated by commas.' },
  (text) => splitAtCommas(text).map((name) => name.toLowerCase().replaceAll('-', '_')),
);

export const MCP_SETTINGS = {
  readOnly: setting.boolean({
    name: 'MCP_READ_ONLY',
    flag: '--read-only',
    description: 'Neither list nor run tools that change anything.',
  }),
  tools,
};

/** A program's own settings, followed by those that every program understands. */
export function withCommonSettings(own: readonly SettingSpec[] = []): SettingSpec[] {
  const common = [
    ...Object.values(BASE_SETTINGS),
    ...Object.values(MCP_SETTINGS),
    TOKEN_SETTING,
    ...TOKEN_DATABASE_SETTINGS,
    ...Object.values(OAUTH_SETTINGS),
    ALLOWED_HOSTS_SETTING,
    ...Object.values(NETWORK_SETTINGS),
    ...Object.values(TRACING_SETTINGS),
  ];
  return [...own, ...common.filter((spec) => !own.includes(spec))];
}
