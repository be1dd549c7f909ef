CREATE DATABASE shouldknow;
