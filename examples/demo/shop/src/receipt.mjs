import { formatPrice } from './money.mjs';
import { SIGN_OFF } from './wording.mjs';

/** The lines of an order's receipt. */
export function receiptFor(order) {
  const greeting = `Hello ${order.account.name},`;
  return [greeting, `your order ${order.id} comes to ${formatPrice(order.cents)}.`, SIGN_OFF];
}
