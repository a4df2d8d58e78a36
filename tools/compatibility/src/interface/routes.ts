import type { Api } from '../http.js';

/** A 404 or 405 without what differs between requests; undefined for any other answer. */
async function refusalOf(api: Api, route: string): Promise<string | undefined> {
  const [method, path = ''] = route.split(' ');
  const response = await api.request(route, method === 'GET' || method === 'DELETE' ? undefined : {});
  if (response.status === 401 || response.status === 403) throw new Error(`${route} refused the token.`);
  if (response.status !== 404 && response.status !== 405) return void (await response.body?.cancel());
  if (response.status === 405) return 'wrong method';
  return (await response.text()).replaceAll(path, '').replace(/[\da-f]{8}-[\da-f-]{27}/g, '');
}

/** The routes that get the same answer as an unknown one. `{}` in a path stands for any id. */
export async function routeLosses(api: Api, routes: string[]): Promise<string[]> {
  const losses: string[] = [];
  for (const route of routes) {
    const unknown = await refusalOf(api, `${route.split(' ')[0]} /unheard-of`);
    if (unknown === undefined)
      throw new Error(`${api.origin} answers every path, so no route can be checked.`);
    const refusal = await refusalOf(api, route.replaceAll('{}', 'missing'));
    if (refusal === unknown || refusal === 'wrong method') losses.push(`route ${route} is gone`);
  }
  return losses;
}
