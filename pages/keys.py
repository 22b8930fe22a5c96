"""The keys with which websites and other programs use the API."""

import streamlit as st

from rankdesk.console.keys import keys_table, new_key_dialog, revoked_table, show_new_key
from rankdesk.console.session import current_actor, current_desk, own_site
from rankdesk.keys import list_keys
from strategies.phrases import count

keys = list_keys(current_desk(), current_actor())
working, revoked = [one for one in keys if not one.revoked_at], [one for one in keys if one.revoked_at]

with st.container(horizontal=True, vertical_alignment="center"):
    st.title("API keys", anchor=False)
    st.link_button("API reference", f"{own_site()}/api/docs", icon=":material/open_in_new:")
    if st.button("New key", type="primary", icon=":material/add:"):
        new_key_dialog()

if working:
    st.markdown(f"**{count(len(working), 'key')}** can use the API. Give each program a key of its own.")
else:
    st.info(
        "No key works yet, so the API answers nobody. Make one for your website to get its order from here."
    )
show_new_key(working)
if working:
    keys_table(working)
if revoked:
    with st.expander(count(len(revoked), "revoked key")):
        revoked_table(revoked)
