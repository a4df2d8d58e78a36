import { setting } from '@quarterdeck/base';

/** The token that a coordinator expects, and that its clients and runners send. */
export const COORDINATOR_TOKEN_SETTING = setting.text({
  name: 'AGENT_ORCHESTRATOR_TOKEN',
  secret: true,
  description: 'A bearer token for the coordinator. It outranks the Auth0 settings.',
});

export const RUN_TOKEN_PREFIX = 'qdr_';
