import fs from 'node:fs';
import { receiptFor } from './src/receipt.mjs';

const log = (text) => console.log(`${new Date().toISOString()} ${text}`);
const orders = JSON.parse(fs.readFileSync(new URL('orders.json', import.meta.url), 'utf8'));

log(`${orders.length} orders are waiting`);
for (const order of orders) log(`order ${order.id} to ${order.email}: ${receiptFor(order).join(' ')}`);
setInterval(() => log('no new orders'), 5000);
