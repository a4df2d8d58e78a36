// The manifest.json inside a .mcpb bundle: how a host starts the server, and the form that it shows the user.
import { isSwitch } from './manifests.mjs';

/** @import { Manifest, Package, Setting } from './manifests.mjs' */

/** Of the settings that every server has, the form offers these. The others are for HTTP or seldom set. */
const COMMON_IN_FORM = ['QUARTERDECK_DOTENV', 'MCP_READ_ONLY', 'MCP_TOOLS'];

/**
 * Every field is text whose default is empty, which a server takes as not set, so that the user's .env holds.
 * A checkbox or a filled-in default would outrank that file, and with no default a host passes on `${…}` as it is.
 * @param {Setting} setting
 */
function fieldOf(setting) {
  const usual = setting.default ? ` By default ${setting.default}.` : '';
  return {
    type: 'string',
    title: setting.name,
    description: setting.description + (isSwitch(setting) ? ' Write true to turn it on.' : usual),
    sensitive: setting.secret,
    default: '',
  };
}

/**
 * @param {Manifest} server
 * @param {Manifest[]} allServers
 * @param {Package} pack
 */
export function bundleManifestOf(server, allServers, pack) {
  const isCommon = (/** @type {string} */ name) =>
    allServers.every(({ settings }) => settings.some((setting) => setting.name === name));
  const inForm = server.settings.filter(({ name }) => !isCommon(name) || COMMON_IN_FORM.includes(name));
  const entry = `dist/${server.name}.mjs`;
  return {
    manifest_version: '0.3',
    name: `quarterdeck-${server.name}`,
    display_name: `Quarterdeck ${server.name}`,
    version: pack.version,
    description: server.description,
    author: { name: 'The Quarterdeck authors' },
    license: pack.license,
    server: {
      type: 'node',
      entry_point: entry,
      mcp_config: {
        command: 'node',
        args: [`\${__dirname}/${entry}`],
        env: Object.fromEntries(inForm.map(({ name }) => [name, `\${user_config.${name}}`])),
      },
    },
    tools: server.tools
      .filter(({ listed }) => listed)
      .map(({ name, description }) => ({ name, description })),
    // Settings add tools, and the format would want each prompt's whole text.
    tools_generated: true,
    prompts_generated: true,
    compatibility: { runtimes: { node: pack.engines.node } },
    user_config: Object.fromEntries(inForm.map((setting) => [setting.name, fieldOf(setting)])),
  };
}
