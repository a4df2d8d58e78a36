import { mcpResource, OAUTH_SETTINGS, oauthFrom } from '@quarterdeck/auth';
import { type Check, failedCheck, isAppError, messageOf, type Settings } from '@quarterdeck/base';
import { exportPlanFrom } from '@quarterdeck/tracing';

/** Nothing where OAuth is off. */
export async function checkOAuth(settings: Settings): Promise<Check[]> {
  const name = 'OAuth';
  try {
    const oauth = oauthFrom(settings, mcpResource('SERVER'));
    if (!oauth) return [];
    await (await import('@quarterdeck/auth/jwt')).findKeys(oauth.issuer, oauth.network);
    const detail = `${oauth.issuer} answers. Tokens must be for ${oauth.audiences[0]}.`;
    if (settings.require(OAUTH_SETTINGS.publicUrl).includes('{server}'))
      return [{ name, status: 'ok', detail }];
    const repair = 'If more than one server reads these settings, put {server} into MCP_PUBLIC_URL.';
    return [{ name, status: 'warning', detail, repair }];
  } catch (error) {
    if (isAppError(error)) return [failedCheck(name, error)];
    return [
      { name, status: 'error', detail: messageOf(error), repair: 'Check OAUTH_ISSUER and the network.' },
    ];
  }
}

/** Nothing where tracing is off. A faulty setting only turns it off, and so is no error. */
export function checkTracing(settings: Settings): Check[] {
  const name = 'tracing';
  try {
    const plan = exportPlanFrom(settings);
    return plan
      ? [{ name, status: 'ok', detail: `Spans go to ${plan.url.origin}, which was not asked.` }]
      : [];
  } catch (error) {
    return [{ ...failedCheck(name, error), status: 'warning' }];
  }
}
