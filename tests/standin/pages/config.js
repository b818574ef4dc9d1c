// What the server tells a page as it loads.

export const config = JSON.parse(document.querySelector('script[type="application/json"]').textContent);
export const { setup } = config;
