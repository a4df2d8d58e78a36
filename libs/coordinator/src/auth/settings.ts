import type { SettingSpec } from '@quarterdeck/base';

/** The token and the Auth0 tenant are shared with the client, which declares them. */
export const COORDINATOR_AUTH_SETTINGS: readonly SettingSpec[] = [
  {
    name: 'AUTH_ENABLED',
    description: 'Makes the coordinator accept JWTs of AUTH0_DOMAIN for AUTH0_AUDIENCE, besides its token.',
  },
];
