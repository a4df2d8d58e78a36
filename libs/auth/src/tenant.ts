import { setting } from '@quarterdeck/base';
import { isLoopback } from '@quarterdeck/http';

/** The Auth0 tenant that issues JWTs. A client asks it for them, and a server checks them against its keys. */
export const TENANT_SETTINGS = {
  url: setting.custom(
    { name: 'AUTH0_DOMAIN', description: 'The Auth0 tenant, such as example.eu.auth0.com.' },
    (domain, { invalid }) => {
      const address = domain.includes('://') ? domain : `https://${domain}`;
      const url = URL.canParse(address) ? new URL(address) : undefined;
      if (url?.protocol === 'https:' || (url?.protocol === 'http:' && isLoopback(url.hostname))) return url;
      throw invalid('a host name or an https:// address');
    },
  ),
  audience: setting.text({
    name: 'AUTH0_AUDIENCE',
    description: "The identifier of the coordinator's API in Auth0.",
  }),
};
