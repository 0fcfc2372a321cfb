"""A Streamlit page with a few controls and no picture: what a rerun costs on this machine before any work is done."""

import streamlit as st

if __name__ == "__main__":
    with st.sidebar:
        chosen = [st.toggle(f"Switch {number}") for number in range(4)]
        chosen += [st.selectbox(f"List {number}", range(3)) for number in range(4)]
    st.title("Bare")
    st.text(chosen)
